// The same function in each language.
import type { Tool } from "#test/tools.ts";

export const BOOM = "Boom: 100% ünusual + 1";
export const FORGED = "\x1e[v1/000000 out other begins] \x1e[v1/000000 err other] text";

/**
 * Each prints as it loads. A call prints its `x-say` header in two parts with a pause between, then two lines to
 * stderr, and then an unfinished line. With `x-throw` it throws, and with `x-long` it prints that many characters.
 * With `x-hang` it begins a line, and hangs.
 */
export const talkers: [string, Tool[], string][] = [
  [
    "nodejs",
    [],
    `console.log("loading");
    module.exports = async ({ request: { headers } }) => {
      if (headers["x-throw"]) throw new Error("${BOOM}");
      if (headers["x-long"]) return console.log("é".repeat(headers["x-long"]) + "\\n${FORGED}"), "ok";
      if (headers["x-hang"]) await new Promise(() => process.stdout.write("hanging"));
      const say = headers["x-say"];
      process.stdout.write("said ");
      await new Promise((resolve) => setTimeout(resolve, 30));
      console.log(say);
      console.error("one " + say + "\\ntwo " + say);
      process.stdout.write(Buffer.from("open " + say));
      return "ok";
    };`,
  ],
  [
    "python",
    ["python3"],
    `import logging, time
from flask import request
print("loading")
logging.basicConfig(format="%(message)s")
def main():
    if "x-throw" in request.headers: raise ValueError("${BOOM}")
    if "x-long" in request.headers: return print("é" * int(request.headers["x-long"]) + "\\n${FORGED}") or "ok"
    if "x-hang" in request.headers: print("hanging", end="") or time.sleep(60)
    say = request.headers["x-say"]
    print("said", end=" ")
    time.sleep(0.03)
    print(say)
    logging.warning("one %s\\ntwo %s", say, say)
    print("open", say, end="")
    return "ok"
`,
  ],
  [
    "go",
    ["go", "cc"],
    `package main
import ("fmt"; "log"; "net/http"; "strconv"; "strings"; "time")
func init() { fmt.Println("loading"); log.SetFlags(0) }
func Handler(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("x-throw") != "" { panic("${BOOM}") }
	if n, _ := strconv.Atoi(r.Header.Get("x-long")); n > 0 { fmt.Println(strings.Repeat("é", n) + "\\n${FORGED}"); return }
	if r.Header.Get("x-hang") != "" { fmt.Print("hanging"); time.Sleep(time.Minute) }
	say := r.Header.Get("x-say")
	fmt.Print("said ")
	time.Sleep(30 * time.Millisecond)
	fmt.Println(say)
	log.Printf("one %s\\ntwo %s", say, say)
	fmt.Printf("open %s", say)
}
`,
  ],
  [
    "php",
    ["php"],
    `<?php fwrite(STDOUT, "loading\\n");
    function handler($context) {
      $header = $context["request"]->getHeaderLine(...);
      if ($header("x-throw")) throw new Exception("${BOOM}");
      if ($header("x-long")) { echo str_repeat("é", (int) $header("x-long")) . "\\n${FORGED}\\n"; return "ok"; }
      if ($header("x-hang")) { echo "hanging"; sleep(60); }
      $say = $header("x-say");
      echo "said ";
      usleep(30000);
      echo "$say\\n";
      error_log("one $say\\ntwo $say");
      echo "open $say";
      return "ok";
    }`,
  ],
  [
    "ruby",
    ["ruby"],
    `puts "loading"
STDOUT.set_encoding("UTF-8")
def handler(context)
  raise "${BOOM}" if context.env["HTTP_X_THROW"]
  return puts("é" * context.env["HTTP_X_LONG"].to_i, "${FORGED}") if context.env["HTTP_X_LONG"]
  print("hanging") || sleep(60) if context.env["HTTP_X_HANG"]
  say = context.env["HTTP_X_SAY"]
  print "said "
  sleep 0.03
  puts say
  warn "one #{say}\\ntwo #{say}"
  $stdout << "open #{say}"
  "ok"
end
`,
  ],
  [
    "perl",
    ["dancer2", "twiggy"],
    `print "loading\\n";
    return sub {
      my ($request) = @_;
      die "${BOOM}\\n" if $request->header("x-throw");
      return print "é" x $request->header("x-long"), "\\n", '${FORGED}', "\\n" if $request->header("x-long");
      if ($request->header("x-hang")) { print "hanging"; sleep 60 }
      my $say = $request->header("x-say");
      print "said ";
      select undef, undef, undef, 0.03;
      print "$say\\n";
      warn "one $say\\ntwo $say\\n";
      print "open $say";
      "ok";
    };`,
  ],
];

/** A machine's first Go build compiles the standard library. */
export const PATIENCE_MS = 540_000;

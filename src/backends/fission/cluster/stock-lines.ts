// What the servers in Fission's stock images print of their own, which is no part of a function's log.

const NODE = [
  /^> (fission-nodejs-runtime@\S+ start|node .*server\.js.*)$/,
  /^\{"level":30,.*"msg":"Module loading mode: \w+"\}$/,
  /^\{"level":30,.*"duration":"\d+ms",.*"msg":"HTTP Request"\}$/,
  /^Fission Node\.js \d+ runtime listening on port \d+$/,
  /^user code loaded in \d+sec [\d.]+ms/,
];

const PYTHON_MESSAGES = [
  "Starting (bjoern|gevent) based server",
  "/specialize called",
  "specialize called with ",
  'moduleName = "',
  '__package__ = "',
  "Found state\\.json",
  "Loaded user function \\{",
  "Received signal ",
];
/** Flask's handler and the server's own each print the message. */
const PYTHON = [
  new RegExp(`^(\\[[\\d :,-]+\\] [A-Z]+ in server:|[\\d :,-]+ - [A-Z]+ -) (${PYTHON_MESSAGES.join("|")})`),
];

const GO = [/^[\d/]+ [\d:]+ (listening on 8888 \.\.\.|specializing \.\.\.|loading plugin from \/\S+)$/];
const GO_LOADED = /^[\d/]+ [\d:]+ done$/;

const RUBY = [
  /^([\d :+-]+ )?(Thin web server \(v|Maximum connections set to \d+$|Listening on 0\.0\.0\.0:8888, CTRL)/,
  /^[DI], \[[^\]]+\] +(DEBUG|INFO) -- : (Codepath defaulting to |Loading (file \/|sources \[)|User code loaded in )/,
  /^[\da-f.:, ]+ - \S+ \[[^\]]+\] "[A-Z]+ \S* HTTP\/1\.[01]" \d{3} \S+ [\d.]+$/,
];

const PATTERNS = [...NODE, ...PYTHON, ...GO, ...RUBY];
const LONGEST_LINE = 4096;

/** Follows the lines of one container that belong to no call. */
export class StockLines {
  /** npm surrounds its banner with empty lines. */
  #isStarting = true;
  #isLoadingPlugin = false;

  includes(line: string): boolean {
    if (line === "") return this.#isStarting;
    this.#isStarting &&= line.startsWith("> ");
    if (line.length > LONGEST_LINE) return false;
    // A function may well print this word too.
    if (this.#isLoadingPlugin && GO_LOADED.test(line)) {
      this.#isLoadingPlugin = false;
      return true;
    }
    const isStock = PATTERNS.some((pattern) => pattern.test(line));
    this.#isLoadingPlugin ||= isStock && line.includes(" loading plugin from ");
    return isStock;
  }
}

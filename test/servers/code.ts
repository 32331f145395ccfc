// Servers that know nothing of sless.

export const NODE_SERVER = {
  "server.js": `
const { createHash } = require("node:crypto");
const fs = require("node:fs");
const held = [];
const server = require("node:http").createServer((request, response) => {
  const { url, method, headers } = request;
  if (url === "/echo") return request.pipe(response);
  if (url === "/crash") process.exit(3);
  if (url === "/hang") return;
  if (url === "/hold") return held.push(response), response.write("held;");
  if (url === "/release") for (const each of held.splice(0)) each.end("released");
  if (url === "/write") fs.appendFileSync(__dirname + "/log/calls", "+");
  console.log("served " + url);
  const log = fs.readFileSync("log/calls", "utf8");
  request.toArray().then((body) =>
    response.end(JSON.stringify({ url, method, headers, log, body: body.join(""), env: { ODD: process.env.ODD, PORT: process.env.PORT } })));
});
server.on("upgrade", ({ headers }, socket) => {
  const accept = createHash("sha1").update(headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11");
  socket.on("error", () => {});
  socket.write("HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\n" +
    "Sec-WebSocket-Accept: " + accept.digest("base64") + "\\r\\n\\r\\n");
  socket.write(Buffer.from([0x81, 2, ...Buffer.from("hi")]));
});
server.listen(process.env.PORT);
process.on("SIGTERM", () => setTimeout(() => (console.log("stopped in good order"), process.exit()), 50));`,
  "log/calls": "-",
};

export const PYTHON_SERVER = {
  "web.py": `
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"%s %s" % (self.path.encode(), body))
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()`,
};

export const PERL_SERVER = {
  "web.pl": `use IO::Socket::INET; use Greeting;
my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$ARGV[0]", Listen => 5) or die $!;
while (my $caller = $listener->accept) { 1 until <$caller> eq "\\r\\n"; print $caller "HTTP/1.0 200 OK\\r\\n\\r\\n$Greeting::text" }`,
  "lib/Greeting.pm": 'package Greeting; our $text = "from Perl";',
};

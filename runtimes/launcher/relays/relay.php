<?php

// The relay for PHP. ../launch.sh has its contract. Each call is one connection, so only its two heads are read.

declare(strict_types=1);

const OWN_REQUEST = '#^(GET /health|POST /v2/specialize) #';
const NOT_PASSED_ON = '/^(host|connection|keep-alive|x-sless-(probe|invoker|call|path|cors|content-type)):.*\n/im';
const LONGEST_HEAD = 256 * 1024;
const ROUTER_PAUSE_MICROSECONDS = 2000;
/** PHP selects among 1,024 descriptors at most, and a call takes two. Further calls wait to be accepted. */
const MOST_CALLS = 500;

function field(string $head, string $name): ?string
{
    return preg_match("/^$name: *(.*)\\r$/im", $head, $found) ? $found[1] : null;
}

function answer(string $status, string $body = ''): string
{
    return "HTTP/1.1 $status\r\nconnection: close\r\ncontent-length: " . strlen($body) . "\r\n\r\n$body";
}

/** The answer to a request that is not for the server. */
function ownAnswer(string $head): ?string
{
    if (hash_equals(ORDER['probeKey'], field($head, 'x-sless-probe') ?? '')) {
        return answer('200 OK', ORDER['report']);
    }
    if (str_contains(strtolower($head), (string) getenv('SLESS_CALL_MARK'))) {
        return ORDER['port'] ? null : answer('500 Internal Server Error', 'Internal Server Error');
    }
    return answer(preg_match(OWN_REQUEST, $head) && !field($head, 'x-sless-call') ? '200 OK' : '421 Misdirected Request');
}

/** Undoes what the hops between the caller and the function did to a request. */
function requestHead(string $head): string
{
    $spelled = field($head, 'x-sless-path') ?? '';
    $type = field($head, 'x-sless-content-type');
    [$host] = explode(',', field($head, 'x-forwarded-host') ?? field($head, 'host') ?? '');
    $connection = field($head, 'upgrade') ? 'upgrade' : 'close';
    $isSame = fn (string $path) => !preg_match('/[\s?#]/', $spelled) && rawurldecode($spelled) === rawurldecode($path);
    $head = preg_replace_callback('/(?<= )[^ ?]+/', fn (array $path) => $isSame($path[0]) ? $spelled : $path[0], $head, 1);
    $head = preg_replace([NOT_PASSED_ON, '/^x-sless-cors-(?=access-control-)/im'], '', $head);
    if ($type !== null) {
        $head = preg_replace('/^content-type:.*\n/im', '', $head) . ($type === '' ? '' : "content-type: $type\r\n");
    }
    return "{$head}host: $host\r\nconnection: $connection\r\n\r\n";
}

function responseHead(string $head, bool $wrapsCors): string
{
    if (preg_match('/^\S+ 1/', $head)) {
        return "$head\r\n";
    }
    $head = preg_replace('/^(connection|keep-alive):.*\n/im', '', $head);
    return ($wrapsCors ? preg_replace('/^(?=access-control-)/im', 'x-sless-cors-', $head) : $head) . "connection: close\r\n\r\n";
}

/** One of a call's two sockets. */
final class End
{
    /** @var array<int, End> */
    public static array $open = [];
    public static int $calls = 0;

    public string $unsent = '';
    public ?End $peer = null;
    /** Nothing is sent while bytes of the upload are awaited. */
    public int $awaited = 0;
    /** Null once the head has been read. */
    private ?string $head = '';

    /** @param resource $socket */
    public function __construct(public $socket, private bool $isServer = false, private bool $wrapsCors = false)
    {
        stream_set_blocking($socket, false);
        stream_set_read_buffer($socket, 0);
        self::$open[(int) $socket] = $this;
        self::$calls += (int) !$isServer;
    }

    public function receive(): void
    {
        $bytes = (string) @fread($this->socket, 65536);
        if ($bytes === '') {
            $this->finish();
            return;
        }
        while ($this->head !== null) {
            [$this->head, $bytes] = preg_split('/(?<=\r\n)\r\n/', $this->head . $bytes, 2) + [1 => null];
            if ($bytes === null) {
                strlen($this->head) > LONGEST_HEAD && $this->finish();
                return;
            }
            $this->isServer ? $this->passResponseHead($this->head) : $this->beginCall($this->head);
        }
        if ($this->awaited > 0 && strlen($bytes) >= $this->awaited) {
            usleep(ROUTER_PAUSE_MICROSECONDS);
        }
        $this->awaited -= strlen($bytes);
        if ($this->peer) {
            $this->peer->unsent .= $bytes;
        }
    }

    public function transmit(): void
    {
        $count = @fwrite($this->socket, $this->unsent);
        $this->unsent = $count === false ? '' : substr($this->unsent, $count);
        if ($count === false && !$this->isServer) {
            $this->finish();
        } elseif (!$this->peer && $this->unsent === '') {
            stream_socket_shutdown($this->socket, STREAM_SHUT_WR);
        }
    }

    private function passResponseHead(string $head): void
    {
        $this->peer->unsent .= responseHead($head, $this->wrapsCors);
        $this->head = preg_match('/^\S+ 10[^1]/', $head) ? '' : null;
    }

    private function beginCall(string $head): void
    {
        $this->head = null;
        $this->unsent = ownAnswer($head) ?? '';
        if ($this->unsent !== '') {
            return;
        }
        $this->awaited = getenv('SLESS_HOLDS_ANSWERS') ? (int) field($head, 'content-length') : 0;
        if ($this->awaited > 0 && field($head, 'expect')) {
            @fwrite($this->socket, "HTTP/1.1 100 Continue\r\n\r\n");
        }
        $host = str_contains(ORDER['host'], ':') ? '[' . ORDER['host'] . ']' : ORDER['host'];
        $socket = @stream_socket_client("tcp://$host:" . ORDER['port'], flags: STREAM_CLIENT_ASYNC_CONNECT);
        if (!$socket) {
            $this->finish();
            return;
        }
        $this->peer = new End($socket, isServer: true, wrapsCors: field($head, 'x-sless-cors') !== null);
        $this->peer->peer = $this;
        $this->peer->unsent = requestHead($head);
    }

    private function finish(): void
    {
        [$peer, $this->peer] = [$this->peer, null];
        unset(self::$open[(int) $this->socket]);
        self::$calls -= (int) !$this->isServer;
        fclose($this->socket);
        if ($peer) {
            $peer->peer = null;
            // The rest of an upload is still read, since closing on it could destroy the answer.
            if (!$this->isServer) {
                $peer->finish();
            } elseif ($peer->unsent === '') {
                stream_socket_shutdown($peer->socket, STREAM_SHUT_WR);
            }
        }
    }
}

stream_context_set_default(['socket' => ['backlog' => 4096, 'tcp_nodelay' => true]]);
$listener = stream_socket_server(is_numeric($argv[1]) ? "tcp://0.0.0.0:$argv[1]" : "unix://$argv[1]") ?: exit(1);
echo "listening\n";
new End(stream_socket_accept($listener, -1));
echo "called\n";
define('ORDER', array_combine(['host', 'port', 'probeKey', 'report'], explode(' ', fgets(STDIN) ?: exit(1), 4)));

while (true) {
    [$readable, $writable, $none] = [End::$calls < MOST_CALLS ? [$listener] : [], [], null];
    foreach (End::$open as $end) {
        // An end is read only when its peer has passed on the last bytes, or is holding them.
        (!$end->peer || $end->peer->unsent === '' || $end->peer->awaited > 0) && $readable[] = $end->socket;
        $end->unsent !== '' && $end->awaited <= 0 && $writable[] = $end->socket;
    }
    if (!stream_select($readable, $writable, $none, null)) {
        continue;
    }
    foreach ($readable as $socket) {
        if ($socket !== $listener) {
            (End::$open[(int) $socket] ?? null)?->receive();
        } elseif ($client = @stream_socket_accept($listener, 0)) {
            new End($client);
        }
    }
    foreach ($writable as $socket) {
        (End::$open[(int) $socket] ?? null)?->transmit();
    }
}

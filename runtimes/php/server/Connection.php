<?php

declare(strict_types=1);

namespace Sless\Server;

use Nyholm\Psr7\ServerRequest;
use Nyholm\Psr7\Stream;
use Nyholm\Psr7\UploadedFile;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;

/** HTTP/1.1 with the engine, whose requests are well formed and always state their length. */
final class Connection
{
    /** @param resource $stream */
    public function __construct(private $stream)
    {
    }

    /** Answers one request, and says whether the connection is still open. */
    public function exchange(Handler $handler): bool
    {
        $request = $this->read();
        return $request && $this->write($handler->answer($request), $request->getMethod() === 'HEAD');
    }

    private function read(): ?ServerRequestInterface
    {
        $requestLine = fgets($this->stream);
        if ($requestLine === false) {
            return null;
        }
        [$method, $target] = explode(' ', $requestLine);
        $headers = [];
        while ($line = rtrim((string) fgets($this->stream), "\r\n")) {
            [$name, $value] = explode(':', $line, 2);
            $headers[strtolower($name)] = trim($value);
        }
        $body = (string) stream_get_contents($this->stream, (int) ($headers['content-length'] ?? 0));
        $server = ['REQUEST_TIME' => time(), 'REQUEST_TIME_FLOAT' => microtime(true), 'REMOTE_ADDR' => '127.0.0.1'];
        $request = new ServerRequest($method, "http://localhost$target", $headers, self::streamOf($body), '1.1', $server);
        parse_str($request->getUri()->getQuery(), $query);
        $request = $request->withQueryParams($query)->withCookieParams(self::cookiesOf($headers['cookie'] ?? ''));
        return self::withForm($request, $body);
    }

    private function write(ResponseInterface $response, bool $isHead): bool
    {
        $status = $response->getStatusCode();
        $body = in_array($status, [204, 304], true) ? '' : (string) $response->getBody();
        $response = $response->withoutHeader('Transfer-Encoding')->withHeader('Content-Length', (string) strlen($body));
        $head = "HTTP/1.1 $status {$response->getReasonPhrase()}\r\n";
        foreach ($response->getHeaders() as $name => $values) {
            foreach ($values as $value) {
                $head .= "$name: $value\r\n";
            }
        }
        $message = "$head\r\n" . ($isHead ? '' : $body);
        // A caller that has left is no news for the function's log.
        return @fwrite($this->stream, $message) === strlen($message);
    }

    private static function cookiesOf(string $header): array
    {
        preg_match_all('/([^=;\s]+)=([^;]*)/', $header, $found);
        return array_combine($found[1], array_map(urldecode(...), $found[2]));
    }

    private static function withForm(ServerRequestInterface $request, string $body): ServerRequestInterface
    {
        $type = $request->getHeaderLine('content-type');
        if (stripos($type, 'application/x-www-form-urlencoded') === 0) {
            parse_str($body, $fields);
            return $request->withParsedBody($fields);
        }
        $isMultipart = preg_match('~^multipart/form-data;.*boundary="?([^";]+)~i', $type, $found);
        return $isMultipart ? self::withParts($request, explode("\r\n--$found[1]", "\r\n$body")) : $request;
    }

    /** @param string[] $parts */
    private static function withParts(ServerRequestInterface $request, array $parts): ServerRequestInterface
    {
        $fields = $files = [];
        foreach ($parts as $part) {
            [$head, $content] = explode("\r\n\r\n", $part, 2) + [1 => ''];
            if (!preg_match('/; *name="([^"]*)"/i', $head, $name)) {
                continue;
            }
            if (preg_match('/; *filename="([^"]*)"/i', $head, $file)) {
                $type = preg_match('/^content-type: *([^\r]+)/im', $head, $found) ? $found[1] : null;
                $files[] = [$name[1], new UploadedFile(self::streamOf($content), strlen($content), UPLOAD_ERR_OK, $file[1], $type)];
            } else {
                $fields[] = [$name[1], $content];
            }
        }
        return $request->withParsedBody(self::nested($fields) ?: null)->withUploadedFiles(self::nested($files));
    }

    /** Arranges `[name, value]` pairs as PHP does names such as `a[b][]`. */
    private static function nested(array $pairs): array
    {
        $places = array_map(fn (array $pair, int $index) => urlencode($pair[0]) . "=$index", $pairs, array_keys($pairs));
        parse_str(implode('&', $places), $tree);
        array_walk_recursive($tree, function (mixed &$leaf) use ($pairs): void {
            $leaf = $pairs[$leaf][1];
        });
        return $tree;
    }

    private static function streamOf(string $content): Stream
    {
        $stream = Stream::create($content);
        $stream->rewind();
        return $stream;
    }
}

<?php

declare(strict_types=1);

namespace Sless;

use Closure;
use Psr\Http\Message\ServerRequestInterface;
use React\Http\HttpServer;
use React\Http\Middleware\RequestBodyBufferMiddleware;
use React\Http\Middleware\RequestBodyParserMiddleware;
use React\Stream\ReadableStreamInterface;
use ReflectionProperty;
use Throwable;

/**
 * Fission's server is ReactPHP, which drops a body above 64 KiB and still calls the handler. This raises the
 * limit, and refuses a call whose body was dropped. The server loads the adapter only once it has read the first
 * call, so that call still has the low limit.
 */
final class RequestBody
{
    private const STOCK_LIMIT = 64 * 1024;
    private const LIMIT = 32 * 1024 * 1024;
    /** The attribute of a request that holds how many bytes arrived. Only requests under our limit have it. */
    private const RECEIVED = 'sless.received';

    private bool $isRaised = false;

    public function __construct()
    {
        $server = $GLOBALS['server'] ?? null;
        if (!$server instanceof HttpServer) {
            return;
        }
        try {
            self::raiseLimit($server);
            $this->isRaised = true;
        } catch (Throwable $error) {
            error_log('Request bodies stay limited to ' . self::STOCK_LIMIT . " bytes: {$error->getMessage()}");
        }
    }

    /** Returns the 413 to send if the request's body was dropped. */
    public function refusal(ServerRequestInterface $request): ?array
    {
        $received = $request->getAttribute(self::RECEIVED);
        // An empty chunked body cannot be told from a dropped one, unless we counted its bytes.
        $wasSent = $received ?? ($request->hasHeader('Transfer-Encoding') || (int) $request->getHeaderLine('Content-Length'));
        if (!$wasSent || $request->getBody()->getSize() !== 0) {
            return null;
        }
        $headers = ['Content-Type' => 'text/plain'];
        $limit = $received === null ? self::STOCK_LIMIT : self::LIMIT;
        $message = "The request body is limited to $limit bytes";
        if ($received === null && $this->isRaised) {
            $headers['Retry-After'] = '0';
            $message .= ', of a stated length, while the function starts. Send the request again';
        }
        return ['status' => 413, 'headers' => $headers, 'body' => "$message."];
    }

    /** ReactPHP has no setting for a server that already runs, so this goes through its private properties. */
    private static function raiseLimit(HttpServer $server): void
    {
        $streaming = (new ReflectionProperty($server, 'streamingServer'))->getValue($server);
        $runner = (new ReflectionProperty($streaming, 'callback'))->getValue($streaming);
        $middleware = new ReflectionProperty($runner, 'middleware');
        $replace = fn (callable $step) => match (true) {
            $step instanceof RequestBodyBufferMiddleware => self::countingBuffer(),
            $step instanceof RequestBodyParserMiddleware => new RequestBodyParserMiddleware(self::LIMIT),
            default => $step,
        };
        $middleware->setValue($runner, array_map($replace, $middleware->getValue($runner)));
    }

    private static function countingBuffer(): Closure
    {
        $buffer = new RequestBodyBufferMiddleware(self::LIMIT);
        return function (ServerRequestInterface $request, callable $next) use ($buffer) {
            $received = 0;
            $body = $request->getBody();
            if ($body instanceof ReadableStreamInterface) {
                $body->on('data', function (string $chunk) use (&$received): void {
                    $received += strlen($chunk);
                });
            }
            return $buffer($request, function (ServerRequestInterface $buffered) use ($next, &$received) {
                return $next($buffered->withAttribute(self::RECEIVED, $received));
            });
        };
    }
}

<?php

declare(strict_types=1);

namespace Sless\Server;

use Nyholm\Psr7\Response;
use Psr\Http\Message\ResponseInterface;
use Psr\Http\Message\ServerRequestInterface;
use Throwable;

/** Calls a function by the rules of Fission's PHP image, which loads nothing before the first call. */
final class Handler
{
    /** Carries the cause of a 500 to the engine, which keeps it from the caller. */
    private const FAILURE_HEADER = 'X-Sless-Runtime-Failure';
    private const LONGEST_FAILURE = 2000;

    private string $file = '';
    private ?string $function = null;

    /** Says whether the entrypoint will do. Only a version 1 Environment, whose code is `user`, needs none. */
    public function specialize(string $path, string $entrypoint): bool
    {
        $entrypoint = basename($path) === 'user' ? '::handler' : $entrypoint;
        [$file, $this->function] = explode('::', $entrypoint) + [1 => null];
        $this->file = is_dir($path) ? "$path/$file" : $path;
        return $entrypoint !== '';
    }

    public function answer(ServerRequestInterface $request): ResponseInterface
    {
        if ($request->getUri()->getPath() !== '/') {
            return new Response(404, ['Content-Type' => 'text/plain'], 'Not found');
        }
        if (!is_file($this->file)) {
            return self::failure('The entrypoint is wrong: there is no file ' . basename($this->file) . '.');
        }
        try {
            return $this->call($request);
        } catch (Throwable $error) {
            error_log((string) $error);
            $place = "{$error->getFile()}, line {$error->getLine()}";
            return self::failure('The handler threw ' . $error::class . " in $place: {$error->getMessage()}");
        }
    }

    private function call(ServerRequestInterface $request): ResponseInterface
    {
        if ($this->function === null) {
            $script = static fn (object $request, Logger $logger) => require func_get_arg(2);
            return new Response(200, [], self::outputOf(fn () => $script($request, Logger::create(), $this->file)));
        }
        $module = static fn (object $request, Logger $logger) => require_once func_get_arg(2);
        self::outputOf(fn () => $module($request, Logger::create(), $this->file));
        if (!function_exists($this->function)) {
            return self::failure('The entrypoint is wrong: ' . basename($this->file) . " has no function \"$this->function\".");
        }
        $response = new Response();
        ($this->function)(['request' => $request, 'response' => $response, 'logger' => Logger::create()]);
        return $response;
    }

    private static function outputOf(callable $work): string
    {
        ob_start();
        try {
            $work();
            return (string) ob_get_contents();
        } finally {
            ob_end_clean();
        }
    }

    private static function failure(string $cause): ResponseInterface
    {
        $headers = [self::FAILURE_HEADER => base64_encode(substr($cause, 0, self::LONGEST_FAILURE))];
        return new Response(500, ['Content-Type' => 'text/plain', ...$headers], 'Internal Server Error');
    }
}

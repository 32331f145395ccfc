<?php

// A generic process until its control pipe names a function, which it then serves for life.
// Like Fission's image, it takes one call at a time.

declare(strict_types=1);

namespace Sless\Server;

require 'Nyholm/Psr7/autoload.php';
require __DIR__ . '/Connection.php';
require __DIR__ . '/Handler.php';
require __DIR__ . '/Logger.php';

/** @param resource $control */
function report($control, string $event, ?string $message = null): void
{
    fwrite($control, json_encode(['event' => $event, 'message' => $message]) . "\n");
}

/** @param resource $control */
function obey($control, Handler $handler): void
{
    $line = fgets($control);
    if ($line === false) {
        exit(0);
    }
    ['path' => $path, 'entrypoint' => $entrypoint, 'env' => $env] = json_decode($line, true);
    foreach ($env as $name => $value) {
        putenv("$name=$value");
        $_ENV[$name] = $_SERVER[$name] = $value;
    }
    if ($handler->specialize($path, $entrypoint)) {
        report($control, 'loaded');
    } else {
        report($control, 'failed', 'PHP needs one, as in "main.php::handler".');
    }
}

function serve(string $socket): never
{
    $control = fopen('php://fd/3', 'r+');
    $listener = stream_socket_server("unix://$socket", context: stream_context_create(['socket' => ['backlog' => 4096]]));
    $handler = new Handler();
    $open = [];
    report($control, 'ready');

    while (true) {
        [$readable, $none] = [[$control, $listener, ...$open], null];
        if (!stream_select($readable, $none, $none, null)) {
            continue;
        }
        foreach ($readable as $stream) {
            if ($stream === $control) {
                obey($control, $handler);
            } elseif ($stream === $listener) {
                $accepted = stream_socket_accept($listener);
                $open[(int) $accepted] = $accepted;
            } elseif (!(new Connection($stream))->exchange($handler)) {
                unset($open[(int) $stream]);
                fclose($stream);
            }
        }
    }
}

serve($argv[1]);

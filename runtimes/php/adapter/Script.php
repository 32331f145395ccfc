<?php

declare(strict_types=1);

namespace Sless;

use RuntimeException;
use Throwable;

/** Its message is that of what ended the script, which the script's own process has logged. */
final class ScriptError extends RuntimeException
{
}

/**
 * A handler whose output is the body. Each call runs in a fork, as scripts expect: in the server's own
 * process, `exit` would end the server, and so would declaring a function for the second time.
 */
final class Script
{
    private const LONGEST_CAUSE = 2000;
    private const FATAL = E_ERROR | E_PARSE | E_COMPILE_ERROR | E_USER_ERROR;

    public function __construct(private readonly string $path)
    {
    }

    public function run(array $context): string
    {
        [$reader, $writer] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        [$causeReader, $causeWriter] = stream_socket_pair(STREAM_PF_UNIX, STREAM_SOCK_STREAM, 0);
        // The function's own timeout is the only one.
        stream_set_timeout($reader, -1);
        $child = pcntl_fork();
        if ($child === 0) {
            $this->runAsChild($context, $writer, $causeWriter);
        }
        fclose($writer);
        if ($child < 0) {
            throw new RuntimeException('No process could be started for the script.');
        }
        $output = stream_get_contents($reader);
        pcntl_waitpid($child, $status);
        if (!pcntl_wifexited($status) || pcntl_wexitstatus($status) !== 0) {
            stream_set_blocking($causeReader, false);
            throw new ScriptError(fread($causeReader, self::LONGEST_CAUSE) ?: basename($this->path) . ' ended with an error.');
        }
        return $output;
    }

    /**
     * @param resource $writer
     * @param resource $causeWriter
     */
    private function runAsChild(array $context, $writer, $causeWriter): never
    {
        $tell = static fn (string $cause) => fwrite($causeWriter, $cause, self::LONGEST_CAUSE);
        register_shutdown_function(static function () use ($tell): void {
            if ((error_get_last()['type'] ?? 0) & self::FATAL) {
                $tell(error_get_last()['message']);
            }
        });

        // A buffer is flushed however the script ends. This one cannot be removed.
        $forward = static function (string $output, int $phase) use ($writer): string {
            if (!($phase & PHP_OUTPUT_HANDLER_CLEAN)) {
                fwrite($writer, $output);
            }
            return '';
        };
        ob_start($forward, 0, PHP_OUTPUT_HANDLER_CLEANABLE | PHP_OUTPUT_HANDLER_FLUSHABLE);

        $request = $context['request'];
        $_GET = $request->getQueryParams();
        $_POST = (array) $request->getParsedBody();
        $_COOKIE = $request->getCookieParams();
        $_SERVER['REQUEST_METHOD'] = $request->getMethod();
        // Or the fork would repeat the random numbers of the one before.
        mt_srand();
        try {
            (static fn (object $request, object $logger) => require func_get_arg(2))($request, $context['logger'], $this->path);
        } catch (Throwable $error) {
            error_log((string) $error);
            $tell($error::class . ": {$error->getMessage()}");
            exit(1);
        }
        exit(0);
    }
}

<?php

declare(strict_types=1);

namespace Sless;

use Closure;
use CompileError;
use ErrorException;
use Exception;
use ReflectionFunction;
use Throwable;

final class EntrypointError extends Exception
{
}

/** The user's files: loads them, and says in their terms why they did not load. */
final class Code
{
    private const MAX_LISTED = 20;
    private const MAX_MESSAGE_LENGTH = 2000;
    private const MISSING_CODE = '/^(Class|Interface|Trait) ".+" not found|^Failed opening required/';

    private readonly string $file;
    private readonly ?string $function;

    /** The entrypoint is `file.php::function`, or `file.php` for a script. */
    public function __construct(private readonly string $root, private readonly string $entrypoint)
    {
        [$this->file, $this->function] = explode('::', $entrypoint, 2) + [1 => null];
    }

    /** Compiles the file in another process, since most compile errors are fatal and cannot be caught. */
    public function lint(): void
    {
        $path = $this->path();
        $command = [PHP_BINARY, '-n', '-d', 'display_errors=stdout', '-d', 'log_errors=0', '-l', $path];
        $linter = proc_open($command, [1 => ['pipe', 'w']], $pipes);
        $report = stream_get_contents($pipes[1]);
        proc_close($linter);
        $pattern = '/^(?:Parse|Fatal) error: (.*) in ' . preg_quote($path, '/') . ' on line (\d+)$/ms';
        if (preg_match($pattern, $report, $found)) {
            throw new ErrorException($found[1], severity: E_PARSE, filename: $path, line: (int) $found[2]);
        }
    }

    /** Gives what answers a call. A script is not run until then. */
    public function load(): Closure
    {
        $path = $this->path();
        if (is_file("$this->root/vendor/autoload.php")) {
            self::requireAlone("$this->root/vendor/autoload.php");
        }
        if ($this->function === null) {
            return (new Script($path))->run(...);
        }
        self::requireAlone($path);
        return $this->findFunction();
    }

    public function diagnose(Throwable $error): array
    {
        [$kind, $message] = self::classify($error);
        $message = substr(str_replace("$this->root/", '', $message), 0, self::MAX_MESSAGE_LENGTH);
        $frames = [['file' => $error->getFile(), 'line' => $error->getLine()], ...$error->getTrace()];
        foreach ($frames as $frame) {
            if ($file = $this->ownName($frame['file'] ?? '')) {
                return ['kind' => $kind, 'message' => $message, 'file' => $file, 'line' => $frame['line']];
            }
        }
        return ['kind' => $kind, 'message' => $message];
    }

    private static function classify(Throwable $error): array
    {
        $message = $error->getMessage();
        return match (true) {
            $error instanceof EntrypointError => ['entrypoint', $message],
            $error instanceof CompileError,
            $error instanceof ErrorException && $error->getSeverity() === E_PARSE => ['syntax', $message],
            preg_match(self::MISSING_CODE, $message) === 1
                => ['dependency', "$message. Check its name, or add the package that provides it to composer.json."],
            default => ['exception', $error::class . ": $message"],
        };
    }

    private function path(): string
    {
        $path = "$this->root/$this->file";
        return is_file($path) ? $path : throw new EntrypointError("The entrypoint \"$this->entrypoint\" matches no file.");
    }

    /** The function's namespace may be left out. */
    private function findFunction(): Closure
    {
        $own = array_filter(
            array_map(fn (string $name) => new ReflectionFunction($name), get_defined_functions()['user']),
            fn (ReflectionFunction $function) => $this->ownName($function->getFileName()) !== null,
        );
        foreach (['getName', 'getShortName'] as $spelling) {
            foreach ($own as $function) {
                if (strcasecmp($function->$spelling(), ltrim($this->function, '\\')) === 0) {
                    return $function->getClosure();
                }
            }
        }
        $names = implode(', ', array_column(array_slice($own, 0, self::MAX_LISTED), 'name')) ?: 'nothing';
        throw new EntrypointError("$this->file has no function named \"$this->function\". It defines: $names.");
    }

    /** The path inside the function's folder, if the user wrote that file. */
    private function ownName(string $path): ?string
    {
        $name = str_starts_with($path, "$this->root/") ? substr($path, strlen($this->root) + 1) : null;
        return $name === null || preg_match('~^(vendor/|sless_adapter[./])~', $name) ? null : $name;
    }

    /** The file sees none of the adapter's variables. */
    private static function requireAlone(): void
    {
        require_once func_get_arg(0);
    }
}

<?php

declare(strict_types=1);

namespace Sless;

/**
 * Marks where a call's output begins and ends, since PHP takes one call at a time and has many ways to print.
 * `src/languages/adapter.ts` has the format.
 */
final class Marks
{
    private readonly string $tag;
    /** @var array<string, resource> These are copies, which the code cannot close. */
    private readonly array $streams;
    /** @var string[] */
    private readonly array $hostsProcesses;

    public function __construct(array $settings)
    {
        $this->tag = "\x1e[v" . ($settings['number'] ?? '') . "/{$settings['version']}";
        $this->streams = ['out' => fopen('php://fd/1', 'w'), 'err' => fopen('php://fd/2', 'w')];
        $this->hostsProcesses = self::otherProcesses();
        fwrite($this->streams['out'], "$this->tag]\n");
    }

    public function around(string $requestId, callable $call): void
    {
        // A process that an earlier call left running may print at any time.
        $isAlone = !array_diff(self::otherProcesses(), $this->hostsProcesses);
        $id = $isAlone && preg_match('/^[!-\\\\^-~]{1,200}$/D', $requestId) ? $requestId : '-';
        $this->mark("$id begins");
        try {
            $call();
        } finally {
            $this->mark("$id ends");
        }
    }

    private function mark(string $text): void
    {
        foreach ($this->streams as $name => $stream) {
            fwrite($stream, "$this->tag $name $text]\n");
        }
    }

    /** The running children of this process. In a sandbox or a pod, the first process takes in the orphans. */
    private static function otherProcesses(): array
    {
        $own = getmypid();
        $running = [];
        $isUnderFirst = preg_match('/\) . 1 [^)]*$/', self::read("/proc/$own/stat"));
        foreach ($isUnderFirst ? [1, $own] : [$own] as $parent) {
            foreach (preg_split('/ /', self::read("/proc/$parent/task/$parent/children"), flags: PREG_SPLIT_NO_EMPTY) as $child) {
                if ((int) $child !== $own && preg_match('/\) [^Z][^)]*$/', self::read("/proc/$child/stat"))) {
                    $running[] = $child;
                }
            }
        }
        return $running;
    }

    /** The code's own error handler must not hear of a file that is missing. */
    private static function read(string $path): string
    {
        set_error_handler(static fn () => true);
        try {
            return (string) file_get_contents($path);
        } finally {
            restore_error_handler();
        }
    }
}

<?php

declare(strict_types=1);

namespace Sless;

/**
 * Makes relative paths start at the function's folder. The local sandbox mounts that folder read-only, so there
 * the function runs in a temporary copy, where it can also write.
 */
final class WorkingDirectory
{
    /** Temporary files take memory, so files beyond this total are linked and stay read-only. */
    private int $bytesLeft = 10 * 1024 * 1024;

    public static function enter(string $root): void
    {
        if (!is_writable($root)) {
            $copy = sys_get_temp_dir() . '/function-' . bin2hex(random_bytes(6));
            (new self())->mirror($root, $copy);
            $root = $copy;
        }
        chdir($root);
        // Without ".", `require "a.php"` still prefers the file beside its caller, and then tries the top.
        set_include_path(implode(PATH_SEPARATOR, array_diff(explode(PATH_SEPARATOR, get_include_path()), ['.'])) ?: '.');
    }

    private function mirror(string $source, string $target): void
    {
        mkdir($target);
        foreach (array_diff(scandir($source), ['.', '..']) as $name) {
            [$from, $to] = ["$source/$name", "$target/$name"];
            // Code is linked, or `require_once` would take the copy for another file.
            if ($name === 'vendor' || preg_match('/\.(php|phtml|inc)$/i', $name)) {
                symlink($from, $to);
            } elseif (is_dir($from)) {
                $this->mirror($from, $to);
            } else {
                $this->copyOrLink($from, $to);
            }
        }
    }

    private function copyOrLink(string $from, string $to): void
    {
        // A small file takes a whole page.
        $size = filesize($from) + 4096;
        if ($size > $this->bytesLeft) {
            symlink($from, $to);
            return;
        }
        $this->bytesLeft -= $size;
        copy($from, $to);
        chmod($to, fileperms($from) | 0200);
    }
}

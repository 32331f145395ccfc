<?php

declare(strict_types=1);

namespace Sless\Server;

use Psr\Log\LoggerInterface;

/**
 * Writes the lines that Monolog writes on Fission. It is not the system's Monolog, whose classes would be
 * mixed with those of any other version that the function brings along.
 */
class Logger
{
    /** It is a `LoggerInterface` wherever the function knows that name. */
    public static function create(): self
    {
        return interface_exists(LoggerInterface::class) ? new class () extends Logger implements LoggerInterface {} : new self();
    }

    public function log(mixed $level, mixed $message, array $context = []): void
    {
        $details = json_encode($context, JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_PARTIAL_OUTPUT_ON_ERROR);
        $time = date_create()->format('Y-m-d\TH:i:s.uP');
        fprintf(STDOUT, "[%s] Function.%s: %s %s []\n", $time, strtoupper((string) $level), $message, $details);
    }

    public function debug(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function info(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function notice(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function warning(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function error(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function critical(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function alert(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }

    public function emergency(mixed $message, array $context = []): void
    {
        $this->log(__FUNCTION__, $message, $context);
    }
}

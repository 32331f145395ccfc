<?php

declare(strict_types=1);

namespace Sless;

use Psr\Http\Message\ResponseInterface;
use ReflectionClass;
use Stringable;

/** Turns what a handler returns into the response that the runtime sends. */
final class Reply
{
    private const JSON = JSON_THROW_ON_ERROR | JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE | JSON_INVALID_UTF8_SUBSTITUTE;

    public function __construct(private readonly ResponseInterface $response)
    {
    }

    /** With null, what the handler wrote to the response stands. */
    public function send(mixed $result): void
    {
        if ($result instanceof ResponseInterface) {
            $this->set($result->getStatusCode(), $result->getHeaders(), (string) $result->getBody());
        } elseif (self::isEnvelope($result)) {
            $this->set($result['status'] ?? 200, $result['headers'] ?? [], $result['body'] ?? '');
        } elseif ($result !== null) {
            $this->set(200, [], $result);
        }
    }

    public function fail(array $headers = []): void
    {
        $this->set(500, ['Content-Type' => 'text/plain', ...$headers], 'Internal Server Error');
    }

    /** Puts a prefix before the name of each header that starts so. */
    public function prefixHeaders(string $start, string $prefix): void
    {
        $answer = $this->response;
        foreach ($answer->getHeaders() as $name => $values) {
            if (stripos((string) $name, $start) === 0) {
                $answer = $answer->withoutHeader($name)->withHeader($prefix . $name, $values);
            }
        }
        $this->become($answer);
    }

    private static function isEnvelope(mixed $value): bool
    {
        if (!is_array($value) || array_diff(array_keys($value), ['body', 'status', 'headers'])) {
            return false;
        }
        $status = $value['status'] ?? 200;
        $hasPart = array_key_exists('body', $value) || isset($value['status']);
        return $hasPart && is_int($status) && $status >= 200 && $status <= 599;
    }

    private function set(int $status, array $headers, mixed $body): void
    {
        $answer = (new ($this->response::class)())->withStatus($status);
        if (!is_string($body) && !$body instanceof Stringable) {
            $answer = $answer->withHeader('Content-Type', 'application/json');
            $body = json_encode($body, self::JSON);
        }
        foreach ($headers as $name => $values) {
            $values = array_map(strval(...), is_array($values) ? $values : [$values]);
            $answer = $answer->withHeader((string) $name, $values);
        }
        $answer->getBody()->write((string) $body);
        $this->become($answer);
    }

    /** Fission sends the very object that it passed in, whose status and headers PSR-7 gives no way to change. */
    private function become(ResponseInterface $answer): void
    {
        for ($class = new ReflectionClass($answer); $class; $class = $class->getParentClass()) {
            foreach ($class->getProperties() as $property) {
                if (!$property->isStatic()) {
                    $property->setValue($this->response, $property->getValue($answer));
                }
            }
        }
    }
}

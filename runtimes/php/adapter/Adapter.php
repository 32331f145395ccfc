<?php

declare(strict_types=1);

namespace Sless;

use Closure;
use Psr\Http\Message\ServerRequestInterface;
use RuntimeException;
use Throwable;

require_once __DIR__ . '/Code.php';
require_once __DIR__ . '/Marks.php';
require_once __DIR__ . '/Reply.php';
require_once __DIR__ . '/RequestBody.php';
require_once __DIR__ . '/Script.php';
require_once __DIR__ . '/WorkingDirectory.php';

/** Always answers: if the user's code does not load, it keeps the reason for the probe. */
final class Adapter
{
    private const SETTINGS_KEY = 'sless.json';
    private const PROBE_HEADER = 'x-sless-probe';
    /** The invoker proves itself with a key in this header, unless the host says that nobody else can reach it. */
    private const INVOKER_HEADER = 'x-sless-invoker';
    private const PRIVATE_HOST_VARIABLE = 'SLESS_PRIVATE_HOST';
    private const THROWN_HEADER = 'x-sless-thrown';
    private const LONGEST_ERROR = 500;
    /** Fission's internal router strips CORS headers, so they cross it behind this prefix if the gateway sends this header. */
    private const CORS_HEADER = 'x-sless-cors';
    private const CORS_PREFIX = 'x-sless-cors-';
    private const PREFLIGHT_HEADER = 'access-control-request-method';
    /** Fission's router cuts off an answer that beats its last read of the request's body. */
    private const ROUTER_PAUSE_MICROSECONDS = 2000;

    private readonly array $settings;
    private readonly Code $code;
    private readonly RequestBody $body;
    private readonly ?Marks $marks;
    private readonly bool $isPrivateHost;
    private ?Closure $handler = null;
    private ?array $error = null;

    public function __construct(string $root)
    {
        // Warnings are for the log, never for a caller, and memory is limited from outside.
        ini_set('display_errors', 'stderr');
        ini_set('memory_limit', '-1');
        $this->settings = self::readSettings();
        $this->marks = ($this->settings['env']['SLESS_LOG_IDS'] ?? '') === 'off' ? null : new Marks($this->settings);
        $this->isPrivateHost = getenv(self::PRIVATE_HOST_VARIABLE) !== false;
        putenv(self::PRIVATE_HOST_VARIABLE);
        unset($_ENV[self::PRIVATE_HOST_VARIABLE], $_SERVER[self::PRIVATE_HOST_VARIABLE]);
        $this->body = new RequestBody();
        WorkingDirectory::enter($root);
        foreach ($this->settings['env'] as $name => $value) {
            putenv("$name=$value");
            $_ENV[$name] = $_SERVER[$name] = $value;
        }
        $this->code = new Code($root, $this->settings['entrypoint']);
    }

    public function answer(array $context): void
    {
        $reply = new Reply($context['response']);
        if ($refusal = $this->body->refusal($context['request'])) {
            $reply->send($refusal);
            return;
        }
        $isProbe = $this->isProbe($context['request']);
        if (!$this->handler && !$this->error) {
            $this->load(lintFirst: $isProbe);
        }
        if ($isProbe) {
            $reply->send(['version' => $this->settings['version'], ...array_filter(['error' => $this->error])]);
            return;
        }
        if (!$this->isPrivateHost && (int) $context['request']->getHeaderLine('content-length') > 0) {
            usleep(self::ROUTER_PAUSE_MICROSECONDS);
        }
        $keys = $context['request']->getHeaderLine(self::INVOKER_HEADER);
        $context['request'] = $context['request']->withoutHeader(self::INVOKER_HEADER);
        $call = fn () => $this->call($context, $reply, $keys);
        if ($this->marks && ($this->isPrivateHost || $keys !== '')) {
            $this->marks->around($context['request']->getHeaderLine('x-request-id'), $call);
        } else {
            $call();
        }
    }

    private function call(array $context, Reply $reply, string $keys): void
    {
        $wrapsCors = $context['request']->hasHeader(self::CORS_HEADER);
        $context['request'] = $wrapsCors ? self::withCorsUnwrapped($context['request']) : $context['request'];
        try {
            $this->handler ? $reply->send(($this->handler)($context)) : $reply->fail();
        } catch (Throwable $error) {
            error_log($error instanceof ScriptError ? "{$this->settings['entrypoint']} ended with an error." : (string) $error);
            $reply->fail($this->mayTell($keys) ? [self::THROWN_HEADER => self::encoded($error)] : []);
        }
        if ($wrapsCors) {
            $reply->prefixHeaders('access-control-', self::CORS_PREFIX);
        }
    }

    /** Whether the invoker has proved itself, and so may be told what the caller must not be. */
    private function mayTell(string $keys): bool
    {
        $isOwn = fn (string $key) => $key !== '' && hash_equals($this->settings['invokerKey'] ?? '', $key);
        return $this->isPrivateHost || array_filter(explode(',', $keys), $isOwn);
    }

    private static function encoded(Throwable $error): string
    {
        $cause = $error instanceof ScriptError ? $error->getMessage() : $error::class . ": {$error->getMessage()}";
        return rawurlencode(substr($cause, 0, self::LONGEST_ERROR));
    }

    private static function withCorsUnwrapped(ServerRequestInterface $request): ServerRequestInterface
    {
        $method = $request->getHeader(self::CORS_PREFIX . self::PREFLIGHT_HEADER);
        $request = $request->withoutHeader(self::CORS_HEADER)->withoutHeader(self::CORS_PREFIX . self::PREFLIGHT_HEADER);
        return $method ? $request->withHeader(self::PREFLIGHT_HEADER, $method) : $request;
    }

    /** Only the function's own Secrets are mounted, so any match is ours. */
    private static function readSettings(): array
    {
        $secrets = getenv('SLESS_SECRETS_DIR') ?: '/secrets';
        foreach (glob(addcslashes($secrets, '\\*?[') . '/*/*/' . self::SETTINGS_KEY) ?: [] as $path) {
            $settings = json_decode((string) file_get_contents($path), true);
            if (($settings['format'] ?? null) === 1) {
                return $settings;
            }
        }
        throw new RuntimeException("No Secret under $secrets holds " . self::SETTINGS_KEY . '. Deploy the function again.');
    }

    private function isProbe(ServerRequestInterface $request): bool
    {
        return hash_equals($this->settings['probeKey'], $request->getHeaderLine(self::PROBE_HEADER));
    }

    /** A version is probed before it serves, so later cold starts are spared the linter's process. */
    private function load(bool $lintFirst): void
    {
        try {
            if ($lintFirst) {
                $this->code->lint();
            }
            $this->handler = $this->code->load();
        } catch (Throwable $error) {
            $this->error = $this->code->diagnose($error);
            error_log("The function did not load: {$this->error['message']}");
        }
    }
}

<?php

// What the runtime loads in place of the user's code. Fission parses this file anew for every call,
// so everything else is kept out of it.

declare(strict_types=1);

require_once __DIR__ . '/sless_adapter/Adapter.php';

function sless_handler(array $context): void
{
    static $adapter = new Sless\Adapter(__DIR__);
    $adapter->answer($context);
}

<?php

header('Content-Type: text/plain; charset=utf-8');

if (preg_match('#^/hello/([^?]+)#', $_SERVER['REQUEST_URI'], $found)) {
    echo 'Hello, ', rawurldecode($found[1]), ', from PHP!';
} else {
    http_response_code(404);
    echo 'Not found';
}

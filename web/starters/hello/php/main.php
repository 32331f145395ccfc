<?php

function handler(array $context)
{
    $name = $context["request"]->getQueryParams()["name"] ?? "world";
    $context["logger"]->info("Greeting $name");

    return [
        "status" => 200,
        "body" => ["message" => "Hello, $name!"],
    ];
}

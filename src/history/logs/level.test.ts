import { expect, test } from "bun:test";
import { pino } from "pino";
import { levels } from "#history/records.ts";
import { levelOf } from "./level.ts";

test("pino's levels keep their names", () => {
  const written: string[] = [];
  const logger = pino({ level: "trace" }, { write: (line) => written.push(line) });
  for (const level of levels) logger[level]({ inner: { level: "debug" } }, "hello");
  expect(written.map(levelOf)).toEqual([...levels]);
});

test.each([
  ["winston", '{"level":"verbose","message":"x"}', "debug"],
  ["winston, in colour", '{"level":"\\u001b[31merror\\u001b[39m"}', "error"],
  ["python-json-logger", '{"levelname": "CRITICAL", "message": "x"}', "fatal"],
  ["structlog", '{"event": "x", "level": "warning"}', "warn"],
  ["loguru", '{"text": "x", "record": {"level": {"name": "ERROR", "no": 40}}}', "error"],
  ["zap", '{"level":"dpanic","ts":1.5}', "error"],
  ["slog", '{"time":"t","level":"WARN+2"}', "warn"],
  ["Monolog", '{"level":300,"level_name":"WARNING"}', "warn"],
  ["Google's format", '{"severity":"NOTICE"}', "info"],
  ["ECS", '{"log.level":"error"}', "error"],
  ["a line that was cut", '{"level":50,"time":1,"err":{"stack":"Error: …', "error"],
  ["a nested level", '{"player":{"level":50}}', undefined],
  ["a level of something else", '{"level":3}', undefined],
  ["an unknown name", '{"level":"constructor"}', undefined],
  ["an inspected object", "{ level: 'error' }", undefined],
  ["plain text", "ERROR level=error", undefined],
])("the level in %s", (_, line, level) => {
  expect(levelOf(line)).toBe(level);
});

import { expect, test } from "bun:test";
import { chooseInstance, Responsiveness } from "./responsiveness.ts";

const room = { concurrency: 5, maxScale: 3 };

/** Instances with these calls under way. `choices` has what each change would have chosen. */
function instancesWith(calls: number[], patienceMs: number) {
  const choices = [];
  let changed = Promise.withResolvers<void>();
  const instances = calls.map((count) => {
    const { promise, resolve: answer } = Promise.withResolvers();
    const onChange = () => {
      choices.push(chooseInstance(instances, room));
      changed.resolve();
      changed = Promise.withResolvers();
    };
    return {
      calls: count,
      answer,
      responsiveness: new Responsiveness({ ping: () => promise, patienceMs, onChange }),
    };
  });
  return { instances, choices, nextChange: () => changed.promise };
}

test("the first idle instance is chosen with no ping, and a full one never", () => {
  const { instances } = instancesWith([2, 0, 0], 1);
  expect(chooseInstance(instances, room)).toBe(instances[1]);
  expect(chooseInstance(instancesWith([5, 5], 1).instances, room)).toBe("full");
});

test("the least busy instance gets the call once it has answered a ping", async () => {
  const { instances, choices, nextChange } = instancesWith([3, 1], 600_000);
  expect(chooseInstance(instances, room)).toBe("checking");
  instances[1].answer();
  await nextChange();
  expect(choices[0]).toBe(instances[1]);
});

test("instances that do not answer are passed over in turn, until they do", async () => {
  const { instances, choices, nextChange } = instancesWith([3, 1], 1);
  chooseInstance(instances, room);
  await nextChange();
  await nextChange();
  expect(choices).toEqual(["checking", "blocked"]);
  instances[0].answer();
  await nextChange();
  expect(choices[2]).toBe(instances[0]);
});

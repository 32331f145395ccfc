import { expect, test } from "bun:test";
import { EndedChanges, MOST_CHARACTERS, MOST_KEPT } from "./ended-changes.ts";

const [ann, bob] = ["ann", "bob"].map((namespace) => ({ tenant: { namespace }, actor: "owner" }));
const answerOf = (length: number) => ({ status: 200, body: "x".repeat(length) });

test.each([
  ["many", 1, MOST_KEPT],
  ["long", MOST_CHARACTERS / 4, 4],
])("a tenant's %s answers push out only its own oldest", (_, length, kept) => {
  const changes = new EndedChanges();
  changes.add("other", bob, answerOf(1));
  const ids = Array.from({ length: MOST_KEPT + 1 }, (_, index) => String(index));
  for (const id of ids) changes.add(id, ann, answerOf(length));
  expect(ids.filter((id) => changes.get(id))).toEqual(ids.slice(-kept));
  expect(changes.get("other")?.answer).toEqual(answerOf(1));
});

test("of a change with a huge answer only the id is kept, and it pushes nothing out", () => {
  const changes = new EndedChanges();
  changes.add("small", ann, answerOf(1));
  changes.add("huge", ann, answerOf(MOST_CHARACTERS));
  expect([changes.get("small"), changes.get("huge")]).toMatchObject([
    { answer: answerOf(1) },
    { answer: undefined },
  ]);
});

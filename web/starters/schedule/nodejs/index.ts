const DAY_MS = 86_400_000;

const team = (process.env.TEAM ?? "")
  .split(",")
  .map((name) => name.trim())
  .filter(Boolean);
if (team.length === 0) throw new Error("Set the variable TEAM to names, with commas between.");

/** It depends on the date in UTC alone, so a run that is missed shifts nobody's turn. */
function onDuty(now: Date): string | undefined {
  return team[Math.floor(now.getTime() / DAY_MS) % team.length];
}

async function postToChat(url: string, text: string): Promise<void> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ text }),
    signal: AbortSignal.timeout(10_000),
  });
  // Throwing marks the run as failed in the history.
  if (!response.ok) throw new Error(`The chat answered ${response.status}.`);
}

export default async function run(): Promise<{ text: string }> {
  const text = `${onDuty(new Date())} is on duty today.`;
  console.log(text);
  if (process.env.CHAT_WEBHOOK_URL) await postToChat(process.env.CHAT_WEBHOOK_URL, text);
  return { text };
}

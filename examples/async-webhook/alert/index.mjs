// A cause may quote what a caller sent. Slack would read <!channel> in it as a mention.
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export default {
  async fetch(request) {
    const failure = await request.json();
    const lines = [`${failure.function} failed for good (${failure.kind}): ${failure.cause}`];
    if (failure.request_id) lines.push(`sless logs ${failure.function} --request ${failure.request_id}`);

    const answer = await fetch(process.env.CHAT_URL, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ text: escaped(lines.join("\n")) }),
    });
    // The report is retried like any async call.
    if (!answer.ok) throw new Error(`The chat answered ${answer.status}.`);
    return new Response(null, { status: 204 });
  },
};

module.exports = async ({ request }) => ({
  headers: { "content-type": "text/plain" },
  body: `${process.env.GREETING} from ${request.query.name ?? "Node"}!`,
});

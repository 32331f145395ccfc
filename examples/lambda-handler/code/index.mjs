// The same file runs behind an AWS Lambda function URL.
export const handler = async (event, context) => {
  const name = event.queryStringParameters?.name;
  if (!name) return { statusCode: 400, body: "Add ?name= to the address." };
  return {
    statusCode: 200,
    headers: { "content-type": "application/json" },
    cookies: [`name=${encodeURIComponent(name)}`],
    body: JSON.stringify({ greeting: `Hello, ${name}!`, path: event.rawPath, from: context.functionName }),
  };
};

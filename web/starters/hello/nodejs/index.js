export default async function handler({ request }) {
  const name = request.query.name ?? "world";
  console.log("Greeting", name);

  return {
    status: 200,
    body: { message: `Hello, ${name}!` },
  };
}

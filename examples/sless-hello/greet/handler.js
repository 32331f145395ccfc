exports.handle = async (event) => ({ message: `${process.env.GREETING}, ${event.name ?? "world"}!` });

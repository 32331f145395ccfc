module.exports = async () => ({ body: "ok" });

const { Pool } = require("pg");

// Made once, so that calls share its connections.
const pool = new Pool({ connectionString: process.env.PG_DSN, max: 4, connectionTimeoutMillis: 5000 });
pool.on("error", (error) => console.error(`An idle connection broke: ${error.message}`));

exports.migrate = async (event) => {
  await pool.query(
    "CREATE TABLE IF NOT EXISTS notes (id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, text text NOT NULL)",
  );
  const { rows } = await pool.query("INSERT INTO notes (text) VALUES ($1) RETURNING id", [event.note]);
  return { inserted: rows[0].id };
};

exports.list = async () => (await pool.query("SELECT id, text FROM notes ORDER BY id LIMIT 100")).rows;

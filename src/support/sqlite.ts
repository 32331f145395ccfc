import { Database } from "bun:sqlite";
import { messageOf, Problem } from "./problem.ts";

/**
 * Opens a database and brings its schema up to date. Its format version is the number of migrations
 * applied, so a released migration is never edited: append another.
 */
export function openDatabase(path: string, migrations: readonly string[]): Database {
  let database: Database | undefined;
  try {
    database = new Database(path, { create: true, strict: true });
    database.run("PRAGMA busy_timeout = 5000");
    database.run("PRAGMA journal_mode = WAL");
    // An acknowledged write must survive a power cut.
    database.run("PRAGMA synchronous = FULL");
    migrate(database, migrations);
    return database;
  } catch (error) {
    database?.close();
    throw new Problem("unavailable", `Cannot open ${path}: ${messageOf(error)}`, { cause: error });
  }
}

function migrate(database: Database, migrations: readonly string[]): void {
  database
    .transaction(() => {
      const version =
        database.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
      if (version > migrations.length) {
        throw new Error(
          `it has format ${version}, and this release reads up to ${migrations.length}. Upgrade sless.`,
        );
      }
      for (const migration of migrations.slice(version)) database.run(migration);
      database.run(`PRAGMA user_version = ${migrations.length}`);
    })
    .immediate();
}

import type { MessageCode } from "#support/messages/catalogue.ts";
import access from "./access.json";
import archives from "./archives.json";
import background from "./background.json";
import builds from "./builds.json";
import calls from "./calls.json";
import fields from "./fields.json";
import functions from "./functions.json";
import instances from "./instances.json";
import languages from "./languages.json";
import requests from "./requests.json";
import routes from "./routes.json";
import runtimeBuilds from "./runtime-builds.json";
import runtimeNode from "./runtime-node.json";
import runtimeOthers from "./runtime-others.json";
import runtimePython from "./runtime-python.json";
import schedules from "./schedules.json";
import versions from "./versions.json";
import zod from "./zod.json";

/** The server's messages in Russian, so a message without a translation does not compile. */
export const russianMessages: Record<MessageCode, string> = {
  ...access,
  ...archives,
  ...background,
  ...builds,
  ...calls,
  ...fields,
  ...functions,
  ...instances,
  ...languages,
  ...requests,
  ...routes,
  ...runtimeBuilds,
  ...runtimeNode,
  ...runtimeOthers,
  ...runtimePython,
  ...schedules,
  ...versions,
  ...zod,
};

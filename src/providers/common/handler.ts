// How a function's code is built and called.
import { type StyleSetting, styleSettings, validateHandlerStyle } from "#languages/handler-styles.ts";
import * as tf from "#terraform-plugin/index.ts";
import { withoutNul } from "./validators.ts";

const LONGEST_COMMAND = 4096;

export const handlerAttributes = {
  handler_style: tf.choice(
    "How the code is called. `auto` goes by what it exports, then by the function's name and parameters.",
    styleSettings,
    { default: "auto" },
  ),
  detected_handler_style: tf.string("The style in which the deployed code is called.", { computed: true }),
  build_command: tf.string(
    'Runs after dependencies are installed, for Node and Python. For Node it is `npm run build` unless given, where the entry file needs that. `""` runs nothing.',
    {
      keepsEmpty: true,
      validate: [
        withoutNul,
        (text) =>
          text.length > LONGEST_COMMAND ? `It must be at most ${LONGEST_COMMAND} characters.` : undefined,
      ],
    },
  ),
};

export function validateStyle(
  language: Parameters<typeof validateHandlerStyle>[0],
  style: StyleSetting | tf.Unknown,
  report: tf.Report,
): void {
  const complaint = tf.isKnown(style) && validateHandlerStyle(language, style);
  if (complaint) report.error("Invalid value for handler_style", `${complaint}.`, "handler_style");
}

// The code thread. It must import every module that declares a task, and a test holds it to that.
import "#api/console/code-edits.ts";
import "#api/console/sources.ts";
import "#api/forms.ts";
import "#backends/fission/reused-install.ts";
import "#backends/fission/version-archive.ts";
import "#backends/local/builds/disk-usage.ts";
import "#backends/local/builds/output.ts";
import "#backends/local/processes/code-files.ts";
import "#backends/pods/build-source.ts";
import "#bundle/tasks.ts";
import "#code-review/excerpt.ts";
import "#functions/code-identity.ts";
import "#functions/entrypoint.ts";
import "#functions/export.ts";
import "#functions/file-diff.ts";
import { serveTasks } from "#bundle/thread/serve.ts";

serveTasks();

import { Send } from "lucide-react";
import type { ReactNode } from "react";
import { useWhyNot } from "#web/account/rights.ts";
import { useAction } from "#web/api/action.ts";
import { named, read } from "#web/api/client.ts";
import { t } from "#web/i18n/index.ts";
import { useDraft } from "#web/shell/drafts.ts";
import { navigate } from "#web/shell/router.ts";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { FileField, TextArea } from "#web/ui/form.tsx";
import { Segments } from "#web/ui/segments.tsx";
import { queueApi } from "./queries.ts";
import { QueueField } from "./queue-field.tsx";

interface Message {
  queue: string;
  form: "json" | "text" | "file";
  text: string;
}

const BLANK: Message = { queue: "", form: "json", text: "{}" };

const forms = [
  { value: "json", label: "JSON" },
  { value: "text", label: t("Text") },
  { value: "file", label: t("File") },
] as const;

const contentTypes = {
  json: "application/json",
  text: "text/plain; charset=utf-8",
  file: "application/octet-stream",
};

/** Without a queue it asks for one. */
export function SendMessage({ queue }: { queue?: string }): ReactNode {
  return (
    <Opener
      label={t("Send a message")}
      icon={Send}
      tone="primary"
      disabled={useWhyNot("publish") !== undefined}
    >
      {(close) => <SendDialog queue={queue} onClose={close} />}
    </Opener>
  );
}

function SendDialog({ queue, onClose }: { queue?: string; onClose(): void }): ReactNode {
  const page = queue ? `/queues/${queue}` : "/queues";
  // A message stays after it is sent, since the next is likely to resemble it.
  const [message = BLANK, setMessage] = useDraft<Message>(`${page} message`, { isScratch: true });
  const [file, setFile] = useDraft<File>(`${page} file`, { isScratch: true });
  const set = (changes: Partial<Message>): void => setMessage({ ...message, ...changes });
  const { form, text } = message;
  const name = queue ?? message.queue.trim();
  const chosen = form === "file" ? file : undefined;
  const init = { body: chosen ?? text, headers: { "content-type": chosen?.type || contentTypes[form] } };
  const send = useAction(() => read(queueApi.messages.$post(named(name), { init })), {
    onDone({ id }) {
      onClose();
      navigate(`/queues/${name}?sent=${id}`);
    },
  });
  const discard = (): void => {
    setMessage(undefined);
    setFile(undefined);
  };
  return (
    <Dialog
      title={t("Send a message")}
      action={t("Send")}
      isAllowed={form !== "file" || file !== undefined}
      progress={send}
      onSubmit={send.run}
      onCancel={discard}
      onClose={onClose}
    >
      {!queue && <QueueField value={message.queue} onChange={(queue) => set({ queue })} />}
      <Segments label={t("Content")} options={[...forms]} value={form} onChange={(form) => set({ form })} />
      {form === "file" ? (
        <FileField label={t("Body")} earlier={file} onChange={setFile} />
      ) : (
        <TextArea label={t("Body")} rows={8} value={text} onChange={(text) => set({ text })} />
      )}
    </Dialog>
  );
}

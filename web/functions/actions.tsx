import { useMutation } from "@tanstack/react-query";
import { CopyPlus, Download, Trash2, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { flushSync } from "react-dom";
import { functionApi, named, read } from "#web/api/client.ts";
import { forgetFunction, pausePolling, refreshFunction, useChange, useFunctions } from "#web/api/queries.ts";
import type { FunctionView } from "#web/api/types.ts";
import { t } from "#web/i18n/index.ts";
import { navigate } from "#web/shell/router.ts";
import { announce } from "#web/shell/toast.tsx";
import { Dialog, Opener } from "#web/ui/dialog.tsx";
import { download } from "#web/ui/download.ts";
import { TextField } from "#web/ui/form.tsx";
import { Output } from "#web/ui/output.tsx";
import { freeName, NameField } from "./fields.tsx";

interface Props {
  name: string;
  onClose(): void;
}

export function Actions({ fn }: { fn: FunctionView }): ReactNode {
  const { name, read_only } = fn;
  if (read_only) return null;
  return (
    <>
      <Opener label={t("Roll back")} icon={Undo2} disabled={!fn.can_roll_back || fn.status === "building"}>
        {(close) => <RollBack name={name} onClose={close} />}
      </Opener>
      <Opener label={t("Clone")} icon={CopyPlus}>
        {(close) => <Clone name={name} onClose={close} />}
      </Opener>
      <Opener label={t("Export to Terraform")} icon={Download}>
        {(close) => <Export name={name} onClose={close} />}
      </Opener>
      <Opener label={t("Delete")} icon={Trash2}>
        {(close) => <Delete name={name} onClose={close} />}
      </Opener>
    </>
  );
}

function RollBack({ name, onClose }: Props): ReactNode {
  const rollBack = useChange(name, () => read(functionApi.rollback.$post({ ...named(name), json: {} })));
  const onSuccess = (): void => {
    announce(t("Rolled back"));
    onClose();
  };
  return (
    <Dialog
      title={t("Roll back {name}?", { name })}
      action={t("Roll back")}
      progress={rollBack}
      onSubmit={() => rollBack.mutate(undefined, { onSuccess })}
      onClose={onClose}
    >
      <p>
        {t(
          "The previous code and variables serve again, secret ones included. Rolling back once more returns to this version.",
        )}
      </p>
    </Dialog>
  );
}

function Clone({ name, onClose }: Props): ReactNode {
  const [copyName, setCopyName] = useState(freeName(`${name.slice(0, 42)}-copy`, useFunctions().data));
  const clone = useMutation({
    mutationFn: () => functionApi.clone.$post({ ...named(name), json: { name: copyName } }),
    onSuccess: () => refreshFunction(copyName),
  });
  const onSuccess = (): void => {
    announce(t("Cloned"));
    onClose();
    // As a link would, so that unsaved work is asked about.
    location.hash = `/functions/${copyName}`;
  };
  return (
    <Dialog
      title={t("Clone {name}", { name })}
      action={t("Clone")}
      progress={clone}
      onSubmit={() => clone.mutate(undefined, { onSuccess })}
      onClose={onClose}
    >
      <p>
        {t("The copy has the deployed code, variables and settings, a route of its own, and no schedule.")}
      </p>
      <NameField value={copyName} onChange={setCopyName} />
    </Dialog>
  );
}

function Export({ name, onClose }: Props): ReactNode {
  const save = useMutation({
    mutationFn: async () =>
      download(`${name}.zip`, await (await functionApi.export.$get(named(name))).blob()),
    onSuccess: onClose,
  });
  return (
    <Dialog
      title={t("Export to Terraform")}
      action={t("Download")}
      progress={save}
      onSubmit={() => save.mutate()}
      onClose={onClose}
    >
      <p>
        {t(
          "The zip holds the code, and a configuration that adopts the function without redeploying it. The values of secrets are left out.",
        )}
      </p>
      <Output
        label={t("Commands")}
        text={`unzip ${name}.zip -d ${name} && cd ${name}\nterraform init && terraform apply`}
      />
    </Dialog>
  );
}

function Delete({ name, onClose }: Props): ReactNode {
  const [typed, setTyped] = useState("");
  const remove = useMutation({
    mutationFn: () => functionApi.$delete(named(name)),
    // A poll could find the function gone before the answer to this has come.
    onMutate: pausePolling,
    onSettled: (_data, _error, _input, resume) => resume?.(),
    onSuccess() {
      // Before the list changes, so that nothing asks for the function that is gone.
      flushSync(() => navigate("/functions"));
      forgetFunction(name);
      announce(t("Deleted {name}", { name }));
    },
  });
  return (
    <Dialog
      title={t("Delete {name}?", { name })}
      action={t("Delete")}
      tone="danger"
      isAllowed={typed.trim() === name}
      progress={remove}
      onSubmit={() => remove.mutate()}
      onClose={onClose}
    >
      <p>{t("Its code, routes, schedule, logs and history go with it. This cannot be undone.")}</p>
      <TextField label={t("Type its name to confirm")} placeholder={name} value={typed} onChange={setTyped} />
    </Dialog>
  );
}

import type { ReactNode } from "react";
import { AuditTrailPage } from "./account/audit-page.tsx";
import { DomainsPage } from "./account/domains.tsx";
import { KeysPage } from "./account/keys-page.tsx";
import { identity } from "./api/session.ts";
import { CreatePage } from "./functions/create/create-page.tsx";
import { FunctionPage } from "./functions/function-page.tsx";
import { ListPage } from "./functions/list-page.tsx";
import { JobPage } from "./jobs/job-page.tsx";
import { JobsPage } from "./jobs/list-page.tsx";
import { EnvironmentsPage } from "./pages/environments.tsx";
import { PackagesPage } from "./pages/packages.tsx";
import { UsagePage } from "./pages/usage.tsx";
import { QueuesPage } from "./queues/list-page.tsx";
import { QueuePage } from "./queues/queue-page.tsx";
import { Layout } from "./shell/layout.tsx";
import { usePath } from "./shell/router.ts";
import { SignIn } from "./shell/sign-in.tsx";
import { useStore } from "./shell/store.ts";
import { TenantScope } from "./shell/tenant-scope.tsx";
import { RoutesPage, SchedulesPage } from "./triggers/list-pages.tsx";

export function App(): ReactNode {
  const signedInAs = useStore(identity);
  const [, section = "", name, tab] = usePath().split("/");
  if (!signedInAs) return <SignIn />;
  return (
    <TenantScope key={signedInAs}>
      <Layout>{pageAt(section, name, tab)}</Layout>
    </TenantScope>
  );
}

function pageAt(section: string, name?: string, tab?: string): ReactNode {
  switch (section) {
    case "new":
      return <CreatePage language={name} />;
    case "domains":
      return <DomainsPage />;
    case "keys":
      return <KeysPage />;
    case "audit":
      return <AuditTrailPage />;
    case "environments":
      return <EnvironmentsPage />;
    case "packages":
      return <PackagesPage />;
    case "triggers":
    case "routes":
      return <RoutesPage />;
    case "schedules":
      return <SchedulesPage />;
    case "jobs":
      return name ? <JobPage key={name} name={name} /> : <JobsPage />;
    case "queues":
      return name ? <QueuePage key={name} name={name} /> : <QueuesPage />;
    case "usage":
      return <UsagePage />;
    default:
      return name ? <FunctionPage key={name} name={name} tab={tab} /> : <ListPage />;
  }
}

/** Shows the organisation's settings to admins, one tab for each subject. */

import { IconLock } from "@tabler/icons-react";
import { useOrg } from "@/session/context";
import { Page, PageTabs } from "@/ui/Page";
import { Empty } from "@/ui/states";
import { ApiKeys } from "./ApiKeys";
import { AuditLog } from "./AuditLog";
import { General } from "./General";
import { Invitations } from "./Invitations";
import { Members } from "./Members";
import { Webhooks } from "./Webhooks";

export default function Settings() {
  const { org, isAdmin } = useOrg();
  return (
    <Page title="Settings" about={org.name}>
      {isAdmin ? (
        <PageTabs
          tabs={[
            { id: "general", label: "General", content: <General /> },
            { id: "members", label: "Members", content: <Members /> },
            { id: "invitations", label: "Invitations", content: <Invitations /> },
            { id: "keys", label: "API keys", content: <ApiKeys /> },
            { id: "webhooks", label: "Webhooks", content: <Webhooks /> },
            { id: "audit", label: "Audit log", content: <AuditLog /> },
          ]}
        />
      ) : (
        <Empty title="Settings are for admins" icon={IconLock}>
          Ask an admin of this organisation if something needs to change.
        </Empty>
      )}
    </Page>
  );
}

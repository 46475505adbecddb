/** Lists the mail that could not be sent, with the reasons and the links in it. */

import { Stack, Text } from "@mantine/core";
import { IconMail } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { api } from "@/api/client";
import { dateTime } from "@/lib/format";
import { CopyField } from "@/ui/CopyField";
import { PagedTable } from "@/ui/DataTable";
import { DialogButton, ROW_BUTTON } from "@/ui/forms";
import { usePaging } from "@/ui/queryParams";
import { Empty } from "@/ui/states";
import { Toolbar } from "@/ui/Toolbar";

export function UnsentMail() {
  const query = api.useQuery(
    "get",
    "/api/users/unsent-mail",
    { params: { query: usePaging() } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Stack>
      <Toolbar about="Mail that the mail server did not take is listed here with the reason. Without a server, links for invitations, passwords and addresses wait here for you to pass on." />
      <PagedTable
        label="Unsent mail"
        query={query}
        rowKey={(it) => `${it.to} ${it.subject}`}
        empty={<Empty title="No mail is waiting" icon={IconMail} />}
        columns={[
          {
            title: "Mail",
            grow: true,
            cell: (it) => (
              <>
                {it.to}
                <Text size="xs" c="dimmed">
                  {it.subject}
                </Text>
                {it.error && (
                  <Text size="sm" style={{ overflowWrap: "anywhere" }}>
                    {it.error}
                  </Text>
                )}
              </>
            ),
          },
          {
            title: "Status",
            visibleFrom: "sm",
            cell: (it) =>
              it.nextAttempt
                ? `Next attempt ${dateTime(it.nextAttempt)}`
                : it.lastAttempt
                  ? `Given up ${dateTime(it.lastAttempt)}`
                  : `Expires ${dateTime(it.expires)}`,
          },
          {
            title: "Actions",
            alignRight: true,
            cell: ({ to, subject, link }) =>
              link && (
                <DialogButton label="Show link" title={subject} {...ROW_BUTTON}>
                  {() => (
                    <Stack>
                      <Text size="sm">
                        Give it only to {to}. Whoever has the link can act as them.
                      </Text>
                      <CopyField label="Link" value={link} />
                    </Stack>
                  )}
                </DialogButton>
              ),
          },
        ]}
      />
    </Stack>
  );
}

/** Lists all organisations with their usage, for the superuser to manage. */

import { ActionIcon, Badge, Group, Menu, Modal, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconBuilding, IconDots, IconPlus } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { useRef, useState } from "react";
import { api } from "@/api/client";
import { bytes, count, date } from "@/lib/format";
import { minutesOf } from "@/shared/orgs/minutes";
import { PagedTable, useSorting } from "@/ui/DataTable";
import { DialogButton } from "@/ui/forms";
import { TextLink } from "@/ui/links";
import { usePaging, useQueryParams } from "@/ui/queryParams";
import { SearchFilter } from "@/ui/SearchFilter";
import { Empty } from "@/ui/states";
import { DeleteOrgForm, NewOrgForm, type Org, ReadOnlyForm } from "./OrgForms";
import { Quotas } from "./Quotas";

export function Orgs() {
  const [{ q }] = useQueryParams();
  const sorting = useSorting("name");
  const query = api.useQuery(
    "get",
    "/api/orgs",
    { params: { query: { ...usePaging(), ...sorting, search: q } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Stack>
      <Group>
        <SearchFilter name="q" label="Find an organisation" />
        <DialogButton label="New organisation" leftSection={<IconPlus size={16} />}>
          {(close) => <NewOrgForm close={close} />}
        </DialogButton>
      </Group>
      <PagedTable
        label="Organisations"
        query={query}
        sorting={sorting}
        rowKey={(it) => it.id}
        empty={<Empty title="No organisation matches" icon={IconBuilding} />}
        columns={[
          { title: "Name", sortBy: "name", grow: true, cell: (it) => <Name org={it} /> },
          {
            title: "Members",
            visibleFrom: "md",
            alignRight: true,
            cell: (it) => count(Object.keys(it.users).length),
          },
          { title: "Storage", visibleFrom: "xs", alignRight: true, cell: storage },
          { title: "Minutes this month", visibleFrom: "md", alignRight: true, cell: minutes },
          { title: "Created", visibleFrom: "lg", cell: (it) => date(it.created) },
          { title: "Actions", alignRight: true, cell: (it) => <Actions org={it} /> },
        ]}
      />
    </Stack>
  );
}

const storage = ({ bytesStored, quotas: { storageQuota } }: Org) =>
  bytes(bytesStored) + (storageQuota ? ` of ${bytes(storageQuota)}` : "");

function minutes(org: Org) {
  const { used, limit } = minutesOf(org);
  return limit === undefined ? count(used) : `${count(used)} of ${count(limit)}`;
}

function Name({ org }: { org: Org }) {
  return (
    <Group gap="xs">
      <TextLink to="/orgs/$slug" params={{ slug: org.slug }} fw={500}>
        {org.name}
      </TextLink>
      {org.default && <Badge color="gray">Default</Badge>}
      {org.readOnly && <Badge color="yellow">Read-only</Badge>}
      {org.storageQuotaReached && <Badge color="orange">Storage full</Badge>}
      {org.execMinutesQuotaReached && <Badge color="orange">Out of minutes</Badge>}
    </Group>
  );
}

const DIALOGS = { Quotas, "Read-only": ReadOnlyForm, Delete: DeleteOrgForm };

function Actions({ org }: { org: Org }) {
  const [opened, { open, close }] = useDisclosure();
  const [chosen, choose] = useState<keyof typeof DIALOGS>("Quotas");
  const button = useRef<HTMLButtonElement>(null);
  const Content = DIALOGS[chosen];
  const item = (name: typeof chosen, color?: string) => (
    <Menu.Item
      c={color}
      onClick={() => {
        choose(name);
        open();
      }}
    >
      {name}
    </Menu.Item>
  );
  return (
    <>
      <Menu position="bottom-end" returnFocus={!opened}>
        <Menu.Target>
          <ActionIcon ref={button} variant="default" aria-label={`Manage ${org.name}`}>
            <IconDots size={16} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Item
            renderRoot={(props) => (
              <Link
                to="/orgs/$slug/settings"
                params={{ slug: org.slug }}
                search={{ tab: "members" }}
                {...props}
              />
            )}
          >
            Members
          </Menu.Item>
          {item("Quotas")}
          {item("Read-only")}
          {item("Delete", "var(--mantine-color-error)")}
        </Menu.Dropdown>
      </Menu>
      <Modal
        opened={opened}
        onClose={close}
        title={`${chosen}: ${org.name}`}
        // The menu item that opened it is gone by then.
        onExitTransitionEnd={() => button.current?.focus()}
      >
        <Content org={org} close={close} />
      </Modal>
    </>
  );
}

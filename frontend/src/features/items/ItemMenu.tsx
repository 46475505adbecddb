/** Offers to download, edit or delete an item. */

import {
  ActionIcon,
  Button,
  Group,
  Menu,
  Modal,
  Stack,
  TagsInput,
  Textarea,
  TextInput,
} from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDisclosure } from "@mantine/hooks";
import { IconDots } from "@tabler/icons-react";
import { api } from "@/api/client";
import { download } from "@/api/token";
import { bytes, plural } from "@/lib/format";
import { useOrg, useUser } from "@/session/context";
import { type Item, itemName } from "@/shared/items/item";
import { confirm } from "@/ui/confirm";
import { ErrorState } from "@/ui/states";

export const hasArchive = (item: Item) =>
  item.fileCount > 0 || (!item.finished && item.pageCount > 0);

export const downloadItem = (item: Item) =>
  download(
    `/api/orgs/${item.oid}/all-crawls/${encodeURIComponent(item.id)}/download?preferSingleWACZ=true`,
  );

type Props = { item: Item; withDownload?: boolean; onDeleted?: () => unknown };

export function ItemMenu({ item, withDownload, onDeleted }: Props) {
  const { oid, isCrawler, isAdmin, mayAdd } = useOrg();
  const [editing, edit] = useDisclosure();
  const remove = api.useMutation("post", "/api/orgs/{oid}/all-crawls/delete", {
    meta: { successMessage: "Deleted." },
    onSuccess: onDeleted,
  });
  const isOwn = useUser().id === item.userid;
  const offersDownload = withDownload && hasArchive(item);
  if (!isCrawler && !offersDownload) return null;
  const askToDelete = () =>
    confirm({
      title: "Delete this item?",
      text: describeDeletion(item),
      action: "Delete",
      onConfirm: () => remove.mutate({ params: { path: { oid } }, body: { crawl_ids: [item.id] } }),
    });
  return (
    <>
      <Menu position="bottom-end">
        <Menu.Target>
          <ActionIcon
            variant={withDownload ? "subtle" : "default"}
            color="gray"
            size={withDownload ? "md" : 36}
            aria-label={`Actions for ${itemName(item)}`}
          >
            <IconDots size={18} />
          </ActionIcon>
        </Menu.Target>
        <Menu.Dropdown>
          {offersDownload && <Menu.Item onClick={() => downloadItem(item)}>Download</Menu.Item>}
          {isCrawler && <Menu.Item onClick={edit.open}>Edit name and tags</Menu.Item>}
          {item.finished && mayAdd && (isAdmin || isOwn) && (
            <Menu.Item color="red" onClick={askToDelete}>
              Delete
            </Menu.Item>
          )}
        </Menu.Dropdown>
      </Menu>
      {editing && <EditDialog item={item} onClose={edit.close} />}
    </>
  );
}

function describeDeletion(item: Item) {
  const gone = `“${itemName(item)}” and its ${plural(item.pageCount, "page")} will be gone for good, from collections too.`;
  const needing = item.requiredByCrawls.length;
  if (!needing) return gone;
  return `${gone} Some of its content is reused by ${plural(needing, "other crawl")} and will be kept, so this may free less than ${bytes(item.fileSize)}.`;
}

function EditDialog({ item, onClose }: { item: Item; onClose: () => void }) {
  const form = useForm({
    initialValues: { name: item.name ?? "", description: item.description ?? "", tags: item.tags },
  });
  const save = api.useMutation("patch", "/api/orgs/{oid}/all-crawls/{crawl_id}", {
    meta: { inlineError: true },
    onSuccess: onClose,
  });
  const params = { path: { oid: item.oid, crawl_id: item.id } };
  return (
    <Modal opened onClose={onClose} title="Edit item">
      <form
        onSubmit={form.onSubmit((body) =>
          save.mutate({ params, body: { ...body, name: body.name || undefined } }),
        )}
      >
        <Stack>
          <TextInput label="Name" data-autofocus {...form.getInputProps("name")} />
          <Textarea label="Description" rows={3} {...form.getInputProps("description")} />
          <TagsInput
            label="Tags"
            description="Press Enter after each."
            {...form.getInputProps("tags")}
          />
          <ErrorState error={save.error} />
          <Group justify="flex-end">
            <Button type="submit" loading={save.isPending}>
              Save
            </Button>
          </Group>
        </Stack>
      </form>
    </Modal>
  );
}

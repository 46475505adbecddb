import { Page } from "@/ui/Page";

export default function ProfileBrowser() {
  return <Page title="ProfileBrowser">{null}</Page>;
}

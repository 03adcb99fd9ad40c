import type { Row } from "../types.js";
import { dig, type Platform, post, records, textAt } from "./platform.js";

const CHAT_TYPE = /_(chat|group|supergroup|channel|messages|codes)$|^replies$/;

/** Text with any formatting comes in parts. */
function joined(text: unknown): string {
  return [text]
    .flat()
    .reduce<string>((all, part) => all + (typeof part === "string" ? part : (textAt(part, "text") ?? "")), "");
}

/** A message's number is unique only in its chat, so among several chats its id has the chat's before it. */
function messagesOf(chat: Row, several: boolean): Row[] {
  return records(chat.messages).map((message) => ({
    ...message,
    id: several ? `${chat.id}/${message.id}` : message.id,
    chat: chat.name ?? chat.type,
  }));
}

/** Telegram Desktop's `result.json`, for one chat or for the whole account. */
export const telegram: Platform = (record) => {
  if (
    Array.isArray(record.messages) &&
    (CHAT_TYPE.test(String(record.type)) || dig(record.messages[0], "date_unixtime"))
  ) {
    return { items: messagesOf(record, false) };
  }
  if (record.chats || record.left_chats) {
    const chats = ["chats", "left_chats"].flatMap((key) => records(dig(record, key, "list")));
    if (chats.length > 0) return { items: chats.flatMap((chat) => messagesOf(chat, true)) };
  }
  if (record.type === "service" && "action" in record) return { notice: "a service message" };
  const isMessage = record.type === "message" && ("from_id" in record || "from" in record || "date_unixtime" in record);
  if (!isMessage || record.text === undefined) return undefined;
  const text = joined(record.text);
  if (text === "") return { notice: "a picture, sticker or file without words" };
  // `date` is in the exporting machine's zone, which the file does not name.
  const essentials = { id: record.id, text, date: record.date_unixtime ?? record.date, author: record.from };
  return post(essentials, record, ["type", "from", "date_unixtime"]);
};

/** A web address, without the punctuation of the sentence around it. */
export const URL_IN_TEXT = /\b(?:https?:\/\/|www\.|pic\.(?:twitter|x)\.com\/)[^\s<>"“”]*[^\s<>"“”.,;:!?)\]'’]/gi;

/** As on X, Bluesky (@name.example.org) and Mastodon (@name@example.org), but not the middle of an email address. */
export const MENTION = /(?<!\w)[@＠]\w+(?:@[\w-]+(?:\.[\w-]+){1,8}|(?:\.[a-z\d-]+){2,8}\b)?/g;

/** It needs a letter, as "#1" is a number, and is no part of an HTML entity. */
export const HASHTAG = /(?<!&)[#＃](?![\d_]+(?![\p{L}\d_])|\uFE0F|\u20E3)[\p{L}\p{M}\p{N}_]+/gu;

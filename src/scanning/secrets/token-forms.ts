const { raw } = String;

/**
 * A prefix at the start of a word, or after an escape such as `\n`. The check comes after the prefix, which lets
 * the engine skip through clean text.
 */
export const starting = (prefix: string, notAfter = '[A-Za-z0-9]'): string =>
  raw`${prefix}(?<!(?<!\\)${notAfter}${prefix})`;

/** Services that put their own mark before a long random word. */
const MARKS =
  raw`AGE-SECRET-KEY- CLOJARS_ FLWSECK(?:_TEST)?- HRKU- PMAK- api_org_ do[opr]_v1_ dp\.(?:pt|st|sa|ct)\. dt0c01\.
  duffel_(?:test|live)_ fio-u- fo1_ fm[12][ar]?_ gl(?:c|sa)_ gsk_ hv[bsr]\. ico- lin_api_ ntn_ ops_(?=eyJ) p8e- pnu_ pplx-
  pscale_(?:tkn|oauth|pw)_ pul- r8_ rdme_ rubygems_ sb_secret_ sbp_ sgp_ shippo_(?:test|live)_ shp(?:at|ca|pa|ss)_
  sntry[su]_ sq0(?:atp|csp)- tk-us- tskey- xai- xkeysib-`.split(/\s+/);

/** Names in code can start the same way, but they have no long run that mixes letters and digits. */
const RANDOM_WORD = raw`(?=[\w.+/-]{0,64}?(?=[A-Za-z]{0,31}\d)[A-Za-z0-9]{16})(?:[\w+/-]|\.(?=\w{16})){20,2048}={0,2}`;

/** The tokens that can be told by their form alone. */
export const TOKEN = `(?:${[
  raw`${starting('A(?:KI|SI|BI|CC)A')}[A-Z0-9]{16}|${starting('ABSK')}[A-Za-z0-9+/]{100,300}={0,2}`, // AWS
  raw`gh[pousr]_[A-Za-z0-9]{20,255}|github_pat_\w{20,255}`,
  raw`${starting('sk-')}(?:(?:ant|proj|svcacct|admin|or)-[\w-]{16,400}|[A-Za-z0-9]{20,200})`, // Anthropic, OpenAI
  raw`gl(?:pat|dt|rt|ptt|cbt|oas|ft|ffct|imt|agent|soat)-[\w.-]{16,320}|GR1348941[\w-]{20}`, // GitLab
  raw`xox[abeoprs]-[\w-]{10,255}|xapp-\d-[\w-]{10,255}|hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{20,100}`,
  raw`AIza[\w-]{30,60}|ya29\.[\w.-]{20,2048}|GOCSPX-[\w-]{20,60}`, // Google
  raw`${starting('[sr]k_')}(?:live|test|prod)_[A-Za-z0-9]{10,255}|whsec_[A-Za-z0-9]{20,255}`, // Stripe
  raw`SG\.[\w-]{16,64}\.[\w-]{16,128}`, // SendGrid
  raw`npm_[A-Za-z0-9]{30,100}|pypi-AgE[\w-]{20,2048}|${starting('hf_')}[A-Za-z0-9]{30,100}`,
  raw`AA(?<=\d{8}(?::|%3[Aa])AA)[\w-]{30,60}`, // Telegram, after the bot's public id
  raw`${starting('(?:dapi|SK)')}[a-f0-9]{32}(?![A-Za-z0-9])`, // Databricks, Twilio
  raw`${starting('(?:AKCp|EZAK|EZTK|LTAI)', raw`[\w+/]`)}[A-Za-z0-9]{20,80}(?![\w+/])`, // Artifactory, EasyPost, Alibaba
  starting(`(?:${MARKS.join('|')})`, raw`[\w-]`) + RANDOM_WORD,
  raw`${starting('vk_')}[\w-]{16,255}`, // Intutic
  raw`[ab]k_[0-9a-f]{64}`, // The bridge's own
  raw`${starting('eyJ', raw`[\w-]`)}[\w-]{4,4096}\.[\w-]{4,16384}\.[\w-]{0,4096}`, // JWT
].join('|')})`;

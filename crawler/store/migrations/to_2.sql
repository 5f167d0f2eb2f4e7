-- From format 1, which version 0.1.0 wrote. Numbers and words are written out, since they are those of that format.

ALTER TABLE crawls RENAME COLUMN settings TO resume_digest;
ALTER TABLE crawls RENAME COLUMN shape TO facts_digest;
ALTER TABLE crawls RENAME COLUMN method TO fingerprint_digest;
ALTER TABLE dates RENAME COLUMN method TO fingerprint_digest;
ALTER TABLE turns RENAME TO status_changes;

-- Format 1 kept only the reasons that come from settings here, and left each reader to work out the rest.
ALTER TABLE visits RENAME COLUMN unlisted TO left_out;
ALTER TABLE visits ADD COLUMN needed_status INTEGER;
UPDATE visits SET left_out = reason WHERE reason IS NOT NULL AND NOT (
    role = 'page' AND left_out IS NULL AND (
        -- A source gave it, and the crawl proved nothing against it.
        flags & 128 AND reason NOT IN (
            'redirect', 'client-error', 'empty', 'noindex', 'meta-refresh', 'canonicalised', 'script-redirect',
            'blocked-by-robots', 'blocked-for-googlebot', 'duplicate-index')
        -- It was failing, and sitemap.grace_days kept it in the live set.
        OR reason IN ('server-error', 'no-response', 'bot-challenge', 'not-rendered')
        AND crawl_id IS (SELECT max(crawl_id) FROM runs WHERE outcome IN ('published', 'unchanged'))
        AND as_loc((SELECT url FROM urls WHERE id = url_id)) IN (SELECT loc FROM published)));

CREATE TABLE adopted_alternates (url_id INTEGER PRIMARY KEY, alternates TEXT NOT NULL);

-- Format 1 had these only in the JSON.
ALTER TABLE facts ADD COLUMN traits INTEGER NOT NULL DEFAULT 0;
UPDATE facts SET traits =
      1 * (json_type(detail, '$.shell') IS NOT NULL)
    + 2 * (json_type(detail, '$.raw') IS NOT NULL)
    + 4 * (json_type(detail, '$.raw.redirect') IS NOT NULL)
    + 8 * EXISTS (SELECT 1 FROM json_each(detail, '$.canonicals')
                  WHERE json_extract(value, '$[1]') IS NOT NULL AND json_extract(value, '$[2]') != 'body')
    + 16 * (json_type(detail, '$.images') IS NOT NULL OR json_type(detail, '$.hreflang') IS NOT NULL)
    + 32 * (json_type(detail, '$.login') IS NOT NULL);

-- Format 1 judged each page alone. Its facts have no blocks, and gain them when their pages are next read.
ALTER TABLE facts ADD COLUMN blocks BLOB;
ALTER TABLE facts ADD COLUMN entries BLOB;
CREATE TABLE slots (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
ALTER TABLE visits ADD COLUMN shown_facts_id INTEGER;
ALTER TABLE visits ADD COLUMN page_kind TEXT;
ALTER TABLE visits ADD COLUMN edit TEXT;
ALTER TABLE dates ADD COLUMN earlier_facts_id INTEGER;
ALTER TABLE dates ADD COLUMN facts_id INTEGER;
ALTER TABLE dates ADD COLUMN moved_by TEXT;
UPDATE dates SET facts_id = (
    SELECT f.id FROM crawls c CROSS JOIN visits v ON v.crawl_id = c.id AND v.url_id = dates.url_id
    CROSS JOIN facts f ON f.id = v.facts_id WHERE f.fingerprint = dates.fingerprint);

-- The gate of format 1 remembered no night but the last that it published.
CREATE TABLE unpublished (
    loc TEXT PRIMARY KEY, shift TEXT NOT NULL, noticed_at REAL NOT NULL, steady_at REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE losses (loc TEXT PRIMARY KEY, at REAL NOT NULL, is_approved INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE undone (loc TEXT PRIMARY KEY, change TEXT NOT NULL) WITHOUT ROWID;

-- Format 1 could hold one URL in several spellings. The published one stands for it from now on, or else the normal one.
CREATE TABLE spellings (url_id INTEGER PRIMARY KEY, normal TEXT NOT NULL, other TEXT);
CREATE INDEX normal_forms ON spellings (normal);
INSERT INTO spellings SELECT id, normal, NULL FROM (
    SELECT id, as_normal(url) AS normal, max(EXISTS (SELECT 1 FROM published WHERE loc = as_loc(url))) AS is_published
    FROM urls WHERE url != as_normal(url) GROUP BY 2)
WHERE NOT EXISTS (SELECT 1 FROM urls WHERE url = normal)
    OR is_published AND NOT EXISTS (
        SELECT 1 FROM urls u CROSS JOIN dates ON url_id = u.id CROSS JOIN published ON loc = url WHERE url = normal);

-- Format 1 did not note when an edit was first seen, or when a page began to fail.
ALTER TABLE visits ADD COLUMN edited_at REAL;
ALTER TABLE visits ADD COLUMN failing_since REAL;
ALTER TABLE visits ADD COLUMN body_digest INTEGER;
ALTER TABLE visits ADD COLUMN unlinked_at REAL;
ALTER TABLE visits ADD COLUMN expires_at REAL;
UPDATE visits SET failing_since = good_at
WHERE reason IN ('server-error', 'no-response', 'bot-challenge', 'not-rendered') AND good_at IS NOT NULL;
ALTER TABLE findings ADD COLUMN last_crawl INTEGER;

-- Format 1 shared only whole menus.
ALTER TABLE linksets RENAME TO link_rows;
ALTER TABLE link_rows ADD COLUMN pieces TEXT;
CREATE TABLE link_pieces (
    id INTEGER PRIMARY KEY, targets TEXT NOT NULL, kinds TEXT NOT NULL, anchors TEXT NOT NULL, extras TEXT);
CREATE TABLE block_pieces (id INTEGER PRIMARY KEY, blocks BLOB NOT NULL);

-- Format 1 read no access logs.
CREATE TABLE hits (
    day TEXT NOT NULL, target TEXT NOT NULL, crawler TEXT NOT NULL, status INTEGER NOT NULL, verification TEXT NOT NULL,
    hits INTEGER NOT NULL, PRIMARY KEY (day, target, crawler, status, verification)) WITHOUT ROWID;
CREATE INDEX hits_by_target ON hits (target);
CREATE TABLE log_days (day TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE counted_hits (minute INTEGER PRIMARY KEY, marks BLOB NOT NULL);
CREATE TABLE log_bookmarks (id INTEGER PRIMARY KEY, used_at REAL NOT NULL, bookmark TEXT NOT NULL);

CREATE TABLE search_exports (
    id INTEGER PRIMARY KEY, digest INTEGER NOT NULL UNIQUE, subject TEXT NOT NULL, as_of TEXT NOT NULL,
    is_dated INTEGER NOT NULL, first_day TEXT, filter TEXT, total_clicks INTEGER NOT NULL, is_in_use INTEGER NOT NULL);
CREATE TABLE search_pages (
    target TEXT PRIMARY KEY, other_target TEXT NOT NULL, clicks INTEGER NOT NULL, impressions INTEGER, position REAL
) WITHOUT ROWID;
CREATE TABLE search_verdicts (
    url TEXT NOT NULL, export_id INTEGER NOT NULL, last_crawled TEXT, PRIMARY KEY (url, export_id)) WITHOUT ROWID;
CREATE TABLE lost_clicks (target TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

-- The views that docs/store.md promises to users, and one that they share. They are made anew after each migration.

DROP VIEW IF EXISTS history;
CREATE VIEW history AS
SELECT id AS run, kind, datetime(started_at, 'unixepoch') AS started, outcome,
       json_extract(summary, '$.urls') AS urls, json_extract(summary, '$.added') AS added,
       json_extract(summary, '$.removed') AS removed, json_extract(summary, '$.changed') AS changed,
       json_extract(summary, '$.duration') AS duration
FROM runs;

-- The last crawl of the site. An audit of a list of URLs counts only while there is no other.
DROP VIEW IF EXISTS last_crawl;
CREATE VIEW last_crawl AS
SELECT id FROM crawls WHERE id IN (SELECT crawl_id FROM runs WHERE outcome NOT IN ('failed', 'interrupted'))
ORDER BY kind = 'list', id DESC LIMIT 1;

DROP VIEW IF EXISTS pages;
CREATE VIEW pages AS
SELECT u.url, v.role, v.status, v.content_type, v.size, v.millis, v.depth,
       v.left_out IS NULL AS listed, v.left_out AS reason, v.note,
       f.title, f.description, f.h1, f.words,
       CASE WHEN f.traits & 8 THEN coalesce(f.canonical, u.url) END AS canonical,  -- records.Trait.CANONICAL
       r.url AS redirect, datetime(v.fetched_at, 'unixepoch') AS fetched
FROM visits v JOIN urls u ON u.id = v.url_id
LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN urls r ON r.id = v.redirect_id
WHERE v.crawl_id = (SELECT id FROM last_crawl);

DROP VIEW IF EXISTS links;
CREATE VIEW links AS
SELECT s.url AS source, t.url AS target, substr(l.kinds, j.key + 1, 1) AS kind,
       json_extract(l.anchors, '$[' || j.key || ']') AS anchor
FROM visits v JOIN urls s ON s.id = v.url_id JOIN facts f ON f.id = v.facts_id
JOIN linksets l ON l.id IN (f.menu_id, f.links_id), json_each(l.targets) j JOIN urls t ON t.id = j.value
WHERE v.crawl_id = (SELECT id FROM last_crawl);

DROP VIEW IF EXISTS fields;
CREATE VIEW fields AS
SELECT u.url, n.key AS name, CASE WHEN j.type = 'text' THEN j.value END AS value
FROM crawls c, json_each(c.notes, '$.field_keys') n
JOIN visits v ON v.crawl_id = c.id JOIN urls u ON u.id = v.url_id JOIN facts f ON f.id = v.facts_id,
json_each(f.detail, '$.fields') j
WHERE c.id = (SELECT id FROM last_crawl) AND v.status = 200 AND j.key = n.value;

DROP VIEW IF EXISTS sitemap;
CREATE VIEW sitemap AS SELECT loc, lastmod, section, part FROM published;

-- The views that docs/store.md promises to users, and those that they rest on. They are made anew after each migration.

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

-- The URL to which a visit hands searchers on: by a redirect, or as the canonical or first name that its note gives.
DROP VIEW IF EXISTS hand_overs;
CREATE VIEW hand_overs AS
SELECT crawl_id, url_id, redirect_id IS NULL OR status IN (301, 308) AS is_lasting,
       coalesce(redirect_id, (SELECT url_id FROM spellings WHERE normal = note),
                (SELECT id FROM urls WHERE url = note)) AS next_id
FROM visits WHERE redirect_id IS NOT NULL OR reason IN ('canonicalised', 'duplicate-index', 'meta-refresh');

-- Search Console's figures by URL. A row counts for the URL that it names or, if the crawl did not meet that, for its
-- other form. It also counts for the listed page to which that URL hands searchers on for good.
DROP VIEW IF EXISTS search_figures;
CREATE VIEW search_figures AS
WITH RECURSIVE origins (crawl_id, origin) AS (
    SELECT id, substr(coalesce(public_url, url), 1, instr(substr(coalesce(public_url, url), 9), '/') + 7) FROM crawls
), ways (crawl_id, target, url_id, hops) AS (
    SELECT o.crawl_id, target, coalesce(
        (SELECT v.url_id FROM visits v WHERE v.crawl_id = o.crawl_id AND v.url_id = coalesce(
            (SELECT url_id FROM spellings WHERE normal = origin || target),
            (SELECT id FROM urls WHERE url = origin || target))),
        (SELECT url_id FROM spellings WHERE normal = origin || other_target),
        (SELECT id FROM urls WHERE url = origin || other_target)), 0
    FROM origins o, search_pages
    UNION ALL
    SELECT w.crawl_id, target, next_id, hops + 1 FROM ways w CROSS JOIN hand_overs h USING (crawl_id, url_id)
    WHERE is_lasting AND hops < 10
)
SELECT v.crawl_id, v.url_id, sum(clicks) AS clicks, sum(impressions) AS impressions,
       round(sum(position * max(coalesce(impressions, 1), 1))
             / sum(max(coalesce(impressions, 1), 1)) FILTER (WHERE position IS NOT NULL), 2) AS position
FROM ways w CROSS JOIN visits v USING (crawl_id, url_id) CROSS JOIN search_pages USING (target)
WHERE hops = 0 OR v.left_out IS NULL GROUP BY v.crawl_id, v.url_id;

-- Without those of addresses that are known not to be Google's.
DROP VIEW IF EXISTS googlebot_requests;
CREATE VIEW googlebot_requests AS
SELECT target, day, hits FROM hits WHERE crawler = 'googlebot' AND verification != 'not-in-list';

DROP VIEW IF EXISTS pages;
CREATE VIEW pages AS
SELECT u.url, v.role, v.status, v.content_type, v.size, v.millis, v.depth,
       v.left_out IS NULL AS listed, v.left_out AS reason, v.note,
       f.title, f.description, f.h1, f.words,
       CASE WHEN f.traits & 8 THEN coalesce(f.canonical, u.url) END AS canonical,  -- records.Trait.CANONICAL
       r.url AS redirect, datetime(v.fetched_at, 'unixepoch') AS fetched,
       s.clicks, s.impressions, s.position,
       CASE WHEN v.role = 'page' AND EXISTS (SELECT 1 FROM log_days) THEN (
           SELECT coalesce(sum(hits), 0) FROM googlebot_requests
           WHERE target = substr(coalesce(n.normal, u.url), instr(substr(u.url, 9), '/') + 8)) END AS googlebot_hits,
       CASE WHEN v.role = 'page' THEN (
           SELECT max(day) FROM googlebot_requests
           WHERE target = substr(coalesce(n.normal, u.url), instr(substr(u.url, 9), '/') + 8)) END AS googlebot_last
FROM visits v JOIN urls u ON u.id = v.url_id LEFT JOIN spellings n ON n.url_id = u.id
LEFT JOIN search_figures s ON s.crawl_id = v.crawl_id AND s.url_id = v.url_id
LEFT JOIN facts f ON f.id = v.facts_id LEFT JOIN urls r ON r.id = v.redirect_id
WHERE v.crawl_id = (SELECT id FROM last_crawl);

-- Each set of links, with its pieces put together. An aggregate query that outer-joins it would copy all of it first.
DROP VIEW IF EXISTS linksets;
CREATE VIEW linksets AS
SELECT id, digest,
       iif(pieces IS NULL, targets, (
           SELECT '[' || group_concat(substr(p.targets, 2, length(p.targets) - 2)) || ']'
           FROM json_each(pieces) n CROSS JOIN link_pieces p ON p.id = n.value)) AS targets,
       iif(pieces IS NULL, kinds, (
           SELECT group_concat(p.kinds, '')
           FROM json_each(pieces) n CROSS JOIN link_pieces p ON p.id = n.value)) AS kinds,
       iif(pieces IS NULL, anchors, (
           SELECT '[' || group_concat(substr(p.anchors, 2, length(p.anchors) - 2)) || ']'
           FROM json_each(pieces) n CROSS JOIN link_pieces p ON p.id = n.value)) AS anchors,
       iif(pieces IS NULL, extras, (
           SELECT '[' || group_concat(substr(p.extras, 2, length(p.extras) - 2)) || ']'
           FROM json_each(pieces) n CROSS JOIN link_pieces p ON p.id = n.value)) AS extras
FROM link_rows;

DROP VIEW IF EXISTS links;
CREATE VIEW links AS
SELECT s.url AS source, t.url AS target, substr(coalesce(p.kinds, l.kinds), j.key + 1, 1) AS kind,
       json_extract(coalesce(p.anchors, l.anchors), '$[' || j.key || ']') AS anchor
FROM visits v JOIN urls s ON s.id = v.url_id JOIN facts f ON f.id = v.facts_id
JOIN link_rows l ON l.id IN (f.menu_id, f.links_id)
JOIN json_each(coalesce(l.pieces, '[null]')) n LEFT JOIN link_pieces p ON p.id = n.value
JOIN json_each(coalesce(p.targets, l.targets)) j JOIN urls t ON t.id = j.value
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

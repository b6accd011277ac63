-- The relations that a query can use, with their columns.
SELECT v.name AS relation,
       (SELECT group_concat(name, ', ') FROM pragma_table_info(v.name, 'main')) AS columns
FROM main.sqlite_master v WHERE v.type = 'view' ORDER BY 1;

-- A synthetic export with a real one's columns: as many launches as temp.size says, 6 us apart.
BEGIN;

CREATE TEMP TABLE launch AS
WITH RECURSIVE counter(n) AS (
    SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < (SELECT kernels FROM size)
)
SELECT n, 1000000000 + n * 6000 AS at_ns FROM counter;

CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (0, 'cudaLaunchKernel_v7000');
INSERT INTO StringIds SELECT n, 'void kernel<' || n || '>(float *, int)' FROM launch WHERE n <= 50;

CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME AS
SELECT at_ns AS start, at_ns + 4000 AS "end", 0 AS eventClass, 281475312254997 AS globalTid,
       n AS correlationId, 0 AS nameId, 0 AS returnValue, NULL AS callchainId
FROM launch;

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL AS
SELECT at_ns + 7000 AS start, at_ns + 9000 + n % 50 * 60 AS "end", 0 AS deviceId, 1 AS contextId,
       NULL AS greenContextId, 7 AS streamId, n AS correlationId, 281475312254976 AS globalPid,
       1 + n % 50 AS demangledName, 1 + n % 50 AS shortName, 1 + n % 50 AS mangledName,
       1 AS launchType, 1 AS cacheConfig, 32 AS registersPerThread,
       1 + n % 50 AS gridX, 1 AS gridY, 1 AS gridZ, 128 AS blockX, 1 AS blockY, 1 AS blockZ,
       0 AS staticSharedMemory, 0 AS dynamicSharedMemory, 0 AS localMemoryPerThread,
       226492416 AS localMemoryTotal, n AS gridId, 32768 AS sharedMemoryExecuted,
       NULL AS graphNodeId, 0 AS sharedMemoryLimitConfig
FROM launch;

COMMIT;

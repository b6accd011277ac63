-- A synthetic Nsight Systems export with a little of everything, for nsight.c to damage.
-- 16777216 is the global id of pid 1, 16777217 of its thread 1, and 33554432 of pid 2.
CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value TEXT);
INSERT INTO StringIds VALUES (1, 'cudaLaunchKernel_v7000'), (2, 'gemm'), (3, 'cudaMemcpy_v3020'),
    (4, 'cudaEventRecord'), (5, 'cudaStreamWaitEvent'), (6, 'cudaGraphLaunch'), (7, 'step'),
    (8, 'cudaMalloc'), (9, 'ncclKernel_AllReduce');

CREATE TABLE TARGET_INFO_SESSION_START_TIME(utcEpochNs);
INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1000000);
CREATE TABLE TARGET_INFO_GPU(id, name, totalMemory, cuDevice);
INSERT INTO TARGET_INFO_GPU VALUES (0, 'A', 100000, 1), (1, 'B', 200000, 0);
CREATE TABLE TARGET_INFO_CUDA_DEVICE(gpuId, cudaId, pid);
INSERT INTO TARGET_INFO_CUDA_DEVICE VALUES (0, 0, 2);
CREATE TABLE TARGET_INFO_CUDA_NULL_STREAM(processId, streamId);
INSERT INTO TARGET_INFO_CUDA_NULL_STREAM VALUES (1, 7);
CREATE TABLE TARGET_INFO_CUDA_STREAM(processId, streamId, flag);
INSERT INTO TARGET_INFO_CUDA_STREAM VALUES (1, 8, 1), (1, 9, 2);

CREATE TABLE NVTX_EVENTS(start, end, eventType, globalTid, text, textId);
INSERT INTO NVTX_EVENTS VALUES (10, 9000, 60, 16777217, NULL, 7),
    (50, 300, 59, 16777217, 'aten::mm, op_id = 7', NULL), (950, NULL, 59, 16777217, 'open', NULL);
CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME(start, end, globalTid, correlationId, nameId);
INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (20, 40, 16777217, 9, 8), (100, 200, 16777217, 1, 1),
    (300, 310, 16777217, 2, 4), (400, 410, 16777217, 3, 5), (500, 600, 16777217, 4, 1),
    (700, 7500, 16777217, 5, 3), (7600, 7700, 16777217, 6, 6), (100, 200, 33554433, 1, 1);

CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL(
    start, end, globalPid, deviceId, streamId, correlationId, demangledName, gridX, blockX);
INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL VALUES (1000, 5000, 16777216, 0, 7, 1, 2, 4, 32),
    (5100, 5900, 16777216, 0, 8, 4, 9, 1, 1), (900, 5900, 33554432, 0, 7, 1, 9, 1, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY(
    start, end, globalPid, streamId, correlationId, bytes, copyKind, srcKind, dstKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (6000, 7000, 16777216, 7, 5, 64, 2, 2, 0);
CREATE TABLE CUPTI_ACTIVITY_KIND_MEMSET(start, end, globalPid, streamId, bytes, memKind);
INSERT INTO CUPTI_ACTIVITY_KIND_MEMSET VALUES (8000, 8100, 16777216, 9, 8, 2);
CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE(start, end, globalPid, streamId, correlationId, graphId);
INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (8200, 8900, 16777216, 7, 6, 4);

CREATE TABLE CUPTI_ACTIVITY_KIND_CUDA_EVENT(globalPid, streamId, correlationId, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_CUDA_EVENT VALUES (16777216, 7, 2, 5, 1);
CREATE TABLE CUPTI_ACTIVITY_KIND_SYNCHRONIZATION(
    globalPid, deviceId, streamId, correlationId, eventId, eventSyncId);
INSERT INTO CUPTI_ACTIVITY_KIND_SYNCHRONIZATION VALUES (16777216, 0, 8, 3, 5, 1);
CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS(
    start, globalPid, deviceId, address, bytes, memKind, memoryOperationType, correlationId);
INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (30, 16777216, 0, 4096, 1000, 2, 0, 9),
    (600, 16777216, 0, 4096, 1000, 2, 1, NULL), (700, 16777216, 0, 512, 50, 2, 1, NULL);

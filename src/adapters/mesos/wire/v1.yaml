# The messages of the Mesos 1.11 scheduler API, as far as a call can hold them and the mock master sends them.
#
# A field is `NUMBER: TYPE NAME`, with `!` after the name if it is required and `*` if it is repeated. A message whose
# name ends in `Entry` is an entry of a map. Types that are alike on the wire are described once.

messages:
  Call:
    {1: Id framework_id, 2: CallType type, 3: Subscribe subscribe, 4: Accept accept, 5: Decline decline, 6: Kill kill,
     7: Shutdown shutdown, 8: Acknowledge acknowledge, 9: Reconcile reconcile, 10: Message message, 11: Requests request,
     13: InverseAnswer accept_inverse_offers, 14: InverseAnswer decline_inverse_offers, 15: Roles revive,
     16: Roles suppress, 17: AcknowledgeOperation acknowledge_operation_status,
     18: ReconcileOperations reconcile_operations, 19: Subscribe update_framework}
  Subscribe: {1: Framework framework_info!, 2: string suppressed_roles*, 3: OfferConstraints offer_constraints}
  Accept: {1: Id offer_ids*, 2: Operation operations*, 3: Filters filters}
  Decline: {1: Id offer_ids*, 2: Filters filters}
  InverseAnswer: {1: Id inverse_offer_ids*, 2: Filters filters}
  Filters: {1: double refuse_seconds}
  Kill: {1: Id task_id!, 2: Id agent_id, 3: KillPolicy kill_policy}
  Shutdown: {1: Id executor_id!, 2: Id agent_id!}
  Acknowledge: {1: Id agent_id!, 2: Id task_id!, 3: bytes uuid!}
  AcknowledgeOperation: {1: Id agent_id, 2: Id resource_provider_id, 3: bytes uuid!, 4: Id operation_id!}
  Reconcile: {1: TaskReference tasks*}
  TaskReference: {1: Id task_id!, 2: Id agent_id}
  ReconcileOperations: {1: OperationReference operations*}
  OperationReference: {1: Id operation_id!, 2: Id agent_id, 3: Id resource_provider_id}
  Message: {1: Id agent_id!, 2: Id executor_id!, 3: bytes data!}
  Requests: {1: Request requests*}
  Request: {1: Id agent_id, 2: Resource resources*}
  Roles: {1: string roles*}

  Framework:
    {1: string user!, 2: string name!, 3: Id id, 4: double failover_timeout, 5: bool checkpoint, 6: string role,
     7: string hostname, 8: string principal, 9: string webui_url, 10: Capability capabilities*, 11: Labels labels,
     12: string roles*, 13: OfferFiltersEntry offer_filters*}
  Capability: {1: CapabilityType type}
  OfferFiltersEntry: {1: string key, 2: OfferFilters value}
  OfferFilters: {1: Minimums min_allocatable_resources}
  Minimums: {1: Quantities quantities*}
  Quantities: {1: ScalarEntry quantities*}
  OfferConstraints: {1: RoleConstraintsEntry role_constraints*}
  RoleConstraintsEntry: {1: string key, 2: RoleConstraints value}
  RoleConstraints: {1: ConstraintGroup groups*}
  ConstraintGroup: {1: Constraint attribute_constraints*}
  Constraint: {1: Selector selector!, 2: Predicate predicate!}
  Selector: {1: Pseudoattribute pseudoattribute_type, 2: string attribute_name}
  Predicate:
    {1: Empty exists, 2: Empty not_exists, 3: Text text_equals, 4: Text text_not_equals, 5: Regex text_matches,
     6: Regex text_not_matches}
  Regex: {1: string regex!}

  Operation:
    {1: OperationType type, 2: Launch launch, 3: Reserve reserve, 4: Unreserve unreserve, 5: Volumes create,
     6: Volumes destroy, 7: LaunchGroup launch_group, 12: Id id, 13: GrowVolume grow_volume,
     14: ShrinkVolume shrink_volume, 15: CreateDisk create_disk, 16: DestroyDisk destroy_disk}
  Launch: {1: Task task_infos*}
  LaunchGroup: {1: Executor executor!, 2: TaskGroup task_group!}
  TaskGroup: {1: Task tasks*}
  Reserve: {1: Resource resources*, 2: Resource source*}
  Unreserve: {1: Resource resources*}
  Volumes: {1: Resource volumes*}
  GrowVolume: {1: Resource volume!, 2: Resource addition!}
  ShrinkVolume: {1: Resource volume!, 2: Scalar subtract!}
  CreateDisk: {1: Resource source!, 2: DiskSourceType target_type!, 3: string target_profile}
  DestroyDisk: {1: Resource source!}

  Task:
    {1: string name!, 2: Id task_id!, 3: Id agent_id!, 4: Resource resources*, 5: Executor executor, 6: bytes data,
     7: Command command, 8: HealthCheck health_check, 9: Container container, 10: Labels labels, 11: Discovery discovery,
     12: KillPolicy kill_policy, 13: Check check, 14: Nanoseconds max_completion_time, 15: ScalarEntry limits*}
  Executor:
    {1: Id executor_id!, 4: bytes data, 5: Resource resources*, 7: Command command, 8: Id framework_id, 9: string name,
     10: string source, 11: Container container, 12: Discovery discovery, 13: Nanoseconds shutdown_grace_period,
     14: Labels labels, 15: ExecutorType type}
  KillPolicy: {1: Nanoseconds grace_period}
  Command: {1: Uri uris*, 2: Environment environment, 3: string value, 5: string user, 6: bool shell, 7: string arguments*}
  Uri: {1: string value!, 2: bool executable, 3: bool extract, 4: bool cache, 5: string output_file}
  Environment: {1: Variable variables*}
  Variable: {1: string name!, 2: string value, 3: VariableType type, 4: Secret secret}
  Secret: {1: SecretType type, 2: SecretReference reference, 3: SecretValue value}
  SecretReference: {1: string name!, 2: string key}
  SecretValue: {1: bytes data!}
  HealthCheck:
    {1: HttpHealthCheck http, 2: double delay_seconds, 3: double interval_seconds, 4: double timeout_seconds,
     5: uint32 consecutive_failures, 6: double grace_period_seconds, 7: Command command, 8: CheckType type,
     9: TcpHealthCheck tcp}
  HttpHealthCheck: {1: uint32 port!, 2: string path, 3: string scheme, 4: uint32 statuses*, 5: Protocol protocol}
  TcpHealthCheck: {1: uint32 port!, 2: Protocol protocol}
  Check:
    {1: CheckType type, 2: CommandCheck command, 3: HttpCheck http, 4: double delay_seconds, 5: double interval_seconds,
     6: double timeout_seconds, 7: TcpCheck tcp}
  CommandCheck: {1: Command command!}
  HttpCheck: {1: uint32 port!, 2: string path}
  TcpCheck: {1: uint32 port!}
  Discovery:
    {1: Visibility visibility!, 2: string name, 3: string environment, 4: string location, 5: string version,
     6: Ports ports, 7: Labels labels}
  Ports: {1: Port ports*}
  Port: {1: uint32 number!, 2: string name, 3: string protocol, 4: Visibility visibility, 5: Labels labels}

  Container:
    {1: ContainerType type!, 2: Volume volumes*, 3: Docker docker, 4: string hostname, 5: MesosContainer mesos,
     7: Network network_infos*, 8: Linux linux_info, 9: Rlimits rlimit_info, 10: Tty tty_info}
  Docker:
    {1: string image!, 2: DockerNetwork network, 3: PortMapping port_mappings*, 4: bool privileged,
     5: Parameter parameters*, 6: bool force_pull_image, 7: string volume_driver}
  PortMapping: {1: uint32 host_port!, 2: uint32 container_port!, 3: string protocol}
  MesosContainer: {1: Image image}
  Image: {1: ImageType type!, 2: AppcImage appc, 3: DockerImage docker, 4: bool cached}
  AppcImage: {1: string name!, 2: string id, 3: Labels labels}
  DockerImage: {1: string name!, 2: Credential credential, 3: Secret config}
  Credential: {1: string principal!, 2: string secret}
  Volume: {1: string container_path!, 2: string host_path, 3: VolumeMode mode!, 4: Image image, 5: VolumeSource source}
  VolumeSource:
    {1: VolumeSourceType type, 2: DockerVolume docker_volume, 3: SandboxPath sandbox_path, 4: Secret secret,
     5: HostPath host_path, 6: CsiVolume csi_volume}
  DockerVolume: {1: string driver, 2: string name!, 3: Parameters driver_options}
  SandboxPath: {1: SandboxType type, 2: string path!}
  HostPath: {1: string path!, 2: Propagation mount_propagation}
  Propagation: {1: PropagationMode mode}
  CsiVolume: {1: string plugin_name!, 2: Empty static_provisioning}
  Network: {3: string groups*, 4: Labels labels, 5: IpAddress ip_addresses*, 6: string name, 7: PortMapping port_mappings*}
  IpAddress: {1: Protocol protocol, 2: string ip_address}
  Linux:
    {1: LinuxCapabilities capability_info, 2: LinuxCapabilities bounding_capabilities,
     3: LinuxCapabilities effective_capabilities, 4: bool share_pid_namespace, 5: Seccomp seccomp, 6: IpcMode ipc_mode,
     7: uint32 shm_size, 8: bool share_cgroups}
  LinuxCapabilities: {1: LinuxCapability capabilities*}
  Seccomp: {1: string profile_name, 2: bool unconfined}
  Rlimits: {1: Rlimit rlimits*}
  Rlimit: {1: RlimitType type, 2: uint64 hard, 3: uint64 soft}
  Tty: {1: WindowSize window_size}
  WindowSize: {1: uint32 rows!, 2: uint32 columns!}

  Resource:
    {1: string name!, 2: ValueType type!, 3: Scalar scalar, 4: Ranges ranges, 5: Set set, 6: string role, 7: Disk disk,
     8: Reservation reservation, 9: Empty revocable, 10: Empty shared, 11: Allocation allocation_info, 12: Id provider_id,
     13: Reservation reservations*}
  Allocation: {1: string role}
  Reservation: {1: string principal, 2: Labels labels, 3: string role, 4: ReservationType type}
  Disk: {1: Persistence persistence, 2: Volume volume, 3: DiskSource source}
  Persistence: {1: string id!, 2: string principal}
  DiskSource:
    {1: DiskSourceType type!, 2: DiskRoot path, 3: DiskRoot mount, 4: string id, 5: Labels metadata, 6: string profile,
     7: string vendor}
  DiskRoot: {1: string root}

  Event:
    {1: EventType type, 2: Subscribed subscribed, 3: Offers offers, 4: Rescind rescind, 5: Update update,
     7: Failure failure, 8: Error error, 11: OperationUpdate update_operation_status}
  Subscribed: {1: Id framework_id!, 2: double heartbeat_interval_seconds, 3: Master master_info}
  Master: {1: string id!, 2: uint32 ip!, 3: uint32 port!, 4: string pid, 5: string hostname, 6: string version, 7: Address address}
  Offers: {1: Offer offers*}
  Offer:
    {1: Id id!, 2: Id framework_id!, 3: Id agent_id!, 4: string hostname!, 5: Resource resources*, 6: Id executor_ids*,
     7: Attribute attributes*, 8: Url url, 9: Unavailability unavailability, 10: Allocation allocation_info}
  Attribute: {1: string name!, 2: ValueType type!, 3: Scalar scalar, 4: Ranges ranges, 5: Text text}
  Url: {1: string scheme!, 2: Address address!, 3: string path}
  Address: {1: string hostname, 2: string ip, 3: int32 port!}
  Unavailability: {1: Nanoseconds start!, 2: Nanoseconds duration}
  Rescind: {1: Id offer_id!}
  Update: {1: Status status!}
  Status:
    {1: Id task_id!, 2: TaskState state!, 4: string message, 5: Id agent_id, 6: double timestamp, 8: bool healthy,
     9: StatusSource source, 10: Reason reason, 11: bytes uuid, 14: Nanoseconds unreachable_time, 15: CheckStatus check_status}
  CheckStatus: {1: CheckType type, 2: ExitCode command}
  ExitCode: {1: int32 exit_code}
  OperationUpdate: {1: OperationStatus status!}
  OperationStatus: {1: Id operation_id, 2: OperationState state!, 3: string message, 5: Uuid uuid, 6: Id agent_id}
  Failure: {1: Id agent_id, 2: Id executor_id, 3: int32 status}
  Error: {1: string message!}

  Id: {1: string value!}
  Uuid: {1: bytes value!}
  Text: {1: string value!}
  Scalar: {1: double value!}
  ScalarEntry: {1: string key, 2: Scalar value}
  Ranges: {1: Range range*}
  Range: {1: uint64 begin!, 2: uint64 end!}
  Set: {1: string item*}
  Nanoseconds: {1: int64 nanoseconds!}
  Labels: {1: Label labels*}
  Label: {1: string key!, 2: string value}
  Parameters: {1: Parameter parameter*}
  Parameter: {1: string key!, 2: string value!}
  Empty: {}

# Under each number is the name that has it, and then those of the numbers that follow.
enums:
  CallType:
    0: [UNKNOWN, SUBSCRIBE, TEARDOWN, ACCEPT, DECLINE, REVIVE, KILL, SHUTDOWN, ACKNOWLEDGE, RECONCILE, MESSAGE, REQUEST,
        SUPPRESS, ACCEPT_INVERSE_OFFERS, DECLINE_INVERSE_OFFERS, ACKNOWLEDGE_OPERATION_STATUS, RECONCILE_OPERATIONS,
        UPDATE_FRAMEWORK]
  EventType:
    0: [UNKNOWN, SUBSCRIBED, OFFERS, RESCIND, UPDATE, MESSAGE, FAILURE, ERROR, HEARTBEAT]
    11: [UPDATE_OPERATION_STATUS]
  CapabilityType:
    0: [UNKNOWN, REVOCABLE_RESOURCES, TASK_KILLING_STATE, GPU_RESOURCES, SHARED_RESOURCES, PARTITION_AWARE, MULTI_ROLE,
        RESERVATION_REFINEMENT, REGION_AWARE]
  Pseudoattribute: {0: [UNKNOWN, HOSTNAME, REGION, ZONE]}
  OperationType:
    0: [UNKNOWN, LAUNCH, RESERVE, UNRESERVE, CREATE, DESTROY, LAUNCH_GROUP]
    11: [GROW_VOLUME, SHRINK_VOLUME, CREATE_DISK, DESTROY_DISK]
  ExecutorType: {0: [UNKNOWN, DEFAULT, CUSTOM]}
  VariableType: {0: [UNKNOWN, VALUE, SECRET]}
  SecretType: {0: [UNKNOWN, REFERENCE, VALUE]}
  CheckType: {0: [UNKNOWN, COMMAND, HTTP, TCP]}
  Protocol: {1: [IPv4, IPv6]}
  Visibility: {0: [FRAMEWORK, CLUSTER, EXTERNAL]}
  ContainerType: {1: [DOCKER, MESOS]}
  DockerNetwork: {1: [HOST, BRIDGE, NONE, USER]}
  ImageType: {1: [APPC, DOCKER]}
  VolumeMode: {1: [RW, RO]}
  VolumeSourceType: {0: [UNKNOWN, DOCKER_VOLUME, SANDBOX_PATH, SECRET, HOST_PATH, CSI_VOLUME]}
  SandboxType: {0: [UNKNOWN, SELF, PARENT]}
  PropagationMode: {0: [UNKNOWN, HOST_TO_CONTAINER, BIDIRECTIONAL]}
  IpcMode: {0: [UNKNOWN, PRIVATE, SHARE_PARENT]}
  LinuxCapability:
    0: [UNKNOWN]
    1000: [CHOWN, DAC_OVERRIDE, DAC_READ_SEARCH, FOWNER, FSETID, KILL, SETGID, SETUID, SETPCAP, LINUX_IMMUTABLE,
           NET_BIND_SERVICE, NET_BROADCAST, NET_ADMIN, NET_RAW, IPC_LOCK, IPC_OWNER, SYS_MODULE, SYS_RAWIO, SYS_CHROOT,
           SYS_PTRACE, SYS_PACCT, SYS_ADMIN, SYS_BOOT, SYS_NICE, SYS_RESOURCE, SYS_TIME, SYS_TTY_CONFIG, MKNOD, LEASE,
           AUDIT_WRITE, AUDIT_CONTROL, SETFCAP, MAC_OVERRIDE, MAC_ADMIN, SYSLOG, WAKE_ALARM, BLOCK_SUSPEND, AUDIT_READ]
  RlimitType:
    0: [UNKNOWN, RLMT_AS, RLMT_CORE, RLMT_CPU, RLMT_DATA, RLMT_FSIZE, RLMT_LOCKS, RLMT_MEMLOCK, RLMT_MSGQUEUE, RLMT_NICE,
        RLMT_NOFILE, RLMT_NPROC, RLMT_RSS, RLMT_RTPRIO, RLMT_RTTIME, RLMT_SIGPENDING, RLMT_STACK]
  ValueType: {0: [SCALAR, RANGES, SET, TEXT]}
  ReservationType: {0: [UNKNOWN, STATIC, DYNAMIC]}
  DiskSourceType: {0: [UNKNOWN, PATH, MOUNT, BLOCK, RAW]}
  StatusSource: {0: [SOURCE_MASTER, SOURCE_AGENT, SOURCE_EXECUTOR]}
  OperationState: {0: [OPERATION_UNSUPPORTED, OPERATION_PENDING, OPERATION_FINISHED, OPERATION_FAILED, OPERATION_ERROR]}
  TaskState:
    0: [TASK_STARTING, TASK_RUNNING, TASK_FINISHED, TASK_FAILED, TASK_KILLED, TASK_LOST, TASK_STAGING, TASK_ERROR,
        TASK_KILLING, TASK_DROPPED, TASK_UNREACHABLE, TASK_GONE, TASK_GONE_BY_OPERATOR, TASK_UNKNOWN]
  Reason:
    0: [REASON_COMMAND_EXECUTOR_FAILED, REASON_EXECUTOR_TERMINATED, REASON_EXECUTOR_UNREGISTERED, REASON_FRAMEWORK_REMOVED,
        REASON_GC_ERROR, REASON_INVALID_FRAMEWORKID, REASON_INVALID_OFFERS, REASON_MASTER_DISCONNECTED,
        REASON_CONTAINER_LIMITATION_MEMORY, REASON_RECONCILIATION]
    10: [REASON_AGENT_DISCONNECTED, REASON_AGENT_REMOVED, REASON_AGENT_RESTARTED, REASON_AGENT_UNKNOWN, REASON_TASK_INVALID,
         REASON_TASK_UNAUTHORIZED, REASON_TASK_UNKNOWN, REASON_CONTAINER_PREEMPTED, REASON_RESOURCES_UNKNOWN,
         REASON_CONTAINER_LIMITATION]
    20: [REASON_CONTAINER_LIMITATION_DISK, REASON_CONTAINER_LAUNCH_FAILED, REASON_CONTAINER_UPDATE_FAILED,
         REASON_EXECUTOR_REGISTRATION_TIMEOUT, REASON_EXECUTOR_REREGISTRATION_TIMEOUT, REASON_TASK_GROUP_INVALID,
         REASON_TASK_GROUP_UNAUTHORIZED, REASON_IO_SWITCHBOARD_EXITED, REASON_TASK_CHECK_STATUS_UPDATED,
         REASON_TASK_HEALTH_CHECK_STATUS_UPDATED]
    30: [REASON_TASK_KILLED_DURING_LAUNCH, REASON_AGENT_REMOVED_BY_OPERATOR, REASON_AGENT_REREGISTERED,
         REASON_MAX_COMPLETION_TIME_REACHED, REASON_AGENT_DRAINING]

-- Format 4 counts both forms of a counter, and holds no value that cannot be a count.

-- The narrow forms of the counters that have a wide one too, as JSON.
ALTER TABLE accounts ADD COLUMN twins TEXT;

-- Earlier formats took such a value as 2^64 - 40, which is negative here, for a count. The total
-- that it went into starts afresh from the device's counter.
UPDATE accounts SET SymbolErrorCounter = NULL, SymbolErrorCounter_carried = NULL
    WHERE SymbolErrorCounter < 0 OR SymbolErrorCounter_carried < 0;
UPDATE accounts SET LinkErrorRecoveryCounter = NULL, LinkErrorRecoveryCounter_carried = NULL
    WHERE LinkErrorRecoveryCounter < 0 OR LinkErrorRecoveryCounter_carried < 0;
UPDATE accounts SET LinkDownedCounter = NULL, LinkDownedCounter_carried = NULL
    WHERE LinkDownedCounter < 0 OR LinkDownedCounter_carried < 0;
UPDATE accounts SET PortRcvErrors = NULL, PortRcvErrors_carried = NULL
    WHERE PortRcvErrors < 0 OR PortRcvErrors_carried < 0;
UPDATE accounts SET PortRcvRemotePhysicalErrors = NULL, PortRcvRemotePhysicalErrors_carried = NULL
    WHERE PortRcvRemotePhysicalErrors < 0 OR PortRcvRemotePhysicalErrors_carried < 0;
UPDATE accounts SET PortRcvSwitchRelayErrors = NULL, PortRcvSwitchRelayErrors_carried = NULL
    WHERE PortRcvSwitchRelayErrors < 0 OR PortRcvSwitchRelayErrors_carried < 0;
UPDATE accounts SET PortXmitDiscards = NULL, PortXmitDiscards_carried = NULL
    WHERE PortXmitDiscards < 0 OR PortXmitDiscards_carried < 0;
UPDATE accounts SET PortXmitConstraintErrors = NULL, PortXmitConstraintErrors_carried = NULL
    WHERE PortXmitConstraintErrors < 0 OR PortXmitConstraintErrors_carried < 0;
UPDATE accounts SET PortRcvConstraintErrors = NULL, PortRcvConstraintErrors_carried = NULL
    WHERE PortRcvConstraintErrors < 0 OR PortRcvConstraintErrors_carried < 0;
UPDATE accounts SET LocalLinkIntegrityErrors = NULL, LocalLinkIntegrityErrors_carried = NULL
    WHERE LocalLinkIntegrityErrors < 0 OR LocalLinkIntegrityErrors_carried < 0;
UPDATE accounts SET ExcessiveBufferOverrunErrors = NULL, ExcessiveBufferOverrunErrors_carried = NULL
    WHERE ExcessiveBufferOverrunErrors < 0 OR ExcessiveBufferOverrunErrors_carried < 0;
UPDATE accounts SET VL15Dropped = NULL, VL15Dropped_carried = NULL
    WHERE VL15Dropped < 0 OR VL15Dropped_carried < 0;
UPDATE accounts SET QP1Dropped = NULL, QP1Dropped_carried = NULL
    WHERE QP1Dropped < 0 OR QP1Dropped_carried < 0;

-- Traffic and waiting may truly pass 2^63.
UPDATE accounts SET PortXmitData = NULL, PortXmitData_carried = NULL
    WHERE PortXmitData BETWEEN -(1 << 32) AND -1
        OR PortXmitData + PortXmitData_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortRcvData = NULL, PortRcvData_carried = NULL
    WHERE PortRcvData BETWEEN -(1 << 32) AND -1
        OR PortRcvData + PortRcvData_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortXmitPkts = NULL, PortXmitPkts_carried = NULL
    WHERE PortXmitPkts BETWEEN -(1 << 32) AND -1
        OR PortXmitPkts + PortXmitPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortRcvPkts = NULL, PortRcvPkts_carried = NULL
    WHERE PortRcvPkts BETWEEN -(1 << 32) AND -1
        OR PortRcvPkts + PortRcvPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortUnicastXmitPkts = NULL, PortUnicastXmitPkts_carried = NULL
    WHERE PortUnicastXmitPkts BETWEEN -(1 << 32) AND -1
        OR PortUnicastXmitPkts + PortUnicastXmitPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortUnicastRcvPkts = NULL, PortUnicastRcvPkts_carried = NULL
    WHERE PortUnicastRcvPkts BETWEEN -(1 << 32) AND -1
        OR PortUnicastRcvPkts + PortUnicastRcvPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortMulticastXmitPkts = NULL, PortMulticastXmitPkts_carried = NULL
    WHERE PortMulticastXmitPkts BETWEEN -(1 << 32) AND -1
        OR PortMulticastXmitPkts + PortMulticastXmitPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortMulticastRcvPkts = NULL, PortMulticastRcvPkts_carried = NULL
    WHERE PortMulticastRcvPkts BETWEEN -(1 << 32) AND -1
        OR PortMulticastRcvPkts + PortMulticastRcvPkts_carried BETWEEN -(1 << 32) AND -1;
UPDATE accounts SET PortXmitWait = NULL, PortXmitWait_carried = NULL
    WHERE PortXmitWait BETWEEN -(1 << 32) AND -1
        OR PortXmitWait + PortXmitWait_carried BETWEEN -(1 << 32) AND -1;

-- Such a value also made a rise, which filled a 32-bit count of recent errors or falls.
DELETE FROM link_errors WHERE errors >= 1 << 62;
UPDATE port_pasts SET past = replace(past, ':4294967295', ':0');

// Tocsin's serial bridge: lets a host use this board's pins. Flash it once and never edit it, because the
// host says which pins to read and drive. docs/bridge-protocol.md describes the lines that they exchange.
//
// Nothing here waits, so the pins are read at least every 2 ms whatever the line is doing.

#include <Arduino.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const uint8_t PROTOCOL_VERSION = 1;
const uint32_t BAUD = 115200;
const uint32_t BYTE_US = 90;  // a little over the time that a byte takes on the wire
const uint32_t HEARTBEAT_MS = 500;
const uint32_t HOST_SILENCE_MS = 2000;
const uint32_t DIGITAL_GAP_MS = 4;  // so that a floating pin cannot fill the line
const uint32_t ANALOG_GAP_MS = 50;
const uint8_t MOST_SLOTS = 24;
const uint8_t LONGEST_LINE = 64;

enum Use : uint8_t { REFUSED, READS_DIGITAL, READS_ANALOG, SWITCHES, DIMS };

struct Slot {
  Use use;
  uint8_t pin;
  bool isOutput;  // even if refused: it keeps its place in the host's list of outputs
  bool inverted;
  bool high;
  bool due;
  uint16_t edges;
  uint16_t lowest, highest;
  uint32_t edgeAt, reportedAt;
};

Slot slots[MOST_SLOTS];
uint8_t slotCount = 0;
bool hearsHost = false;
bool heartbeatDue = true;
uint32_t hostHeardAt = 0, heartbeatAt = 0;
uint32_t sentAt = 0, sendingFor = 0;

// CRC-16/CCITT-FALSE.
uint16_t checksum(const char *text) {
  uint16_t crc = 0xFFFF;
  while (*text) {
    crc ^= (uint16_t)(uint8_t)*text++ << 8;
    for (uint8_t bit = 0; bit < 8; bit++) crc = crc & 0x8000 ? (crc << 1) ^ 0x1021 : crc << 1;
  }
  return crc;
}

// ---- Pins

bool boardHas(Use use, unsigned pin) {
  if (pin > 255) return false;
#ifdef __AVR__
  if (use == READS_ANALOG) return pin < NUM_ANALOG_INPUTS || pin < 8;  // a Nano has A6 and A7 too
  if (use == DIMS && !digitalPinHasPWM(pin)) return false;
#ifndef USBCON
  if (pin < 2) return false;  // these pins carry the serial line
#endif
  return pin < NUM_DIGITAL_PINS;
#else
  (void)use;  // other cores number their pins with gaps, and have no common way to ask
  return true;
#endif
}

void drive(uint8_t index, uint8_t duty) {
  const Slot &slot = slots[index];
  if (slot.use == DIMS) analogWrite(slot.pin, slot.inverted ? 255 - duty : duty);
  if (slot.use == SWITCHES) digitalWrite(slot.pin, (duty > 0) != slot.inverted ? HIGH : LOW);
}

void dropOutputs() {
  for (uint8_t index = 0; index < slotCount; index++) drive(index, 0);
}

void addSlot(const char *mode, unsigned pin, bool inverted) {
  Use use = REFUSED;
  bool pullUp = !strcmp(mode, "pullup");
  if (pullUp || !strcmp(mode, "input")) use = READS_DIGITAL;
  if (!strcmp(mode, "analog")) use = READS_ANALOG;
  if (!strcmp(mode, "output")) use = SWITCHES;
  if (!strcmp(mode, "dimmer")) use = DIMS;

  uint8_t index = slotCount++;
  Slot &slot = slots[index];
  slot = Slot();
  slot.use = boardHas(use, pin) ? use : REFUSED;
  slot.pin = pin;
  slot.isOutput = use == SWITCHES || use == DIMS;
  slot.inverted = inverted;
  slot.lowest = 0xFFFF;
  if (slot.use == READS_DIGITAL) {
    pinMode(pin, pullUp ? INPUT_PULLUP : INPUT);
    delayMicroseconds(200);  // the pull-up has a long cable to charge
    slot.high = digitalRead(pin) == HIGH;
  } else if (slot.use == SWITCHES || slot.use == DIMS) {
    // The level comes before the direction, or an active-low relay would click.
    digitalWrite(pin, inverted ? HIGH : LOW);
    pinMode(pin, OUTPUT);
    drive(index, 0);
  }
}

void readDigitalPins() {
  for (uint8_t index = 0; index < slotCount; index++) {
    Slot &slot = slots[index];
    if (slot.use != READS_DIGITAL || (digitalRead(slot.pin) == HIGH) == slot.high) continue;
    slot.high = !slot.high;
    slot.edges++;
    slot.edgeAt = millis();
    slot.due = true;
  }
}

// Read only one in each pass, because a conversion is slow and the digital pins are waiting.
void readAnAnalogPin() {
  static uint8_t next = 0;
  for (uint8_t tried = 0; tried < slotCount; tried++) {
    next = (next + 1) % slotCount;
    Slot &slot = slots[next];
    if (slot.use != READS_ANALOG) continue;
    analogRead(slot.pin);  // the first reading is affected by the previous channel
    uint16_t value = analogRead(slot.pin);
    if (value < slot.lowest) slot.lowest = value;
    if (value > slot.highest) slot.highest = value;
    slot.due = true;
    return;
  }
}

// ---- From the host

uint8_t hexByte(const char *digits) {
  char pair[] = {digits[0], digits[1], '\0'};
  return strtoul(pair, NULL, 16);
}

bool setOutputs(const char *duties) {
  size_t outputs = 0;
  for (uint8_t index = 0; index < slotCount; index++) outputs += slots[index].isOutput;
  if (strlen(duties) != 2 * outputs) return false;
  for (uint8_t index = 0; index < slotCount; index++) {
    if (!slots[index].isOutput) continue;
    drive(index, hexByte(duties));
    duties += 2;
  }
  return true;
}

bool runCommand(const char *command) {
  if (command[0] == 'O') return setOutputs(command + (command[1] ? 2 : 1));
  if (!strcmp(command, "C")) {
    dropOutputs();
    slotCount = 0;
  } else {
    unsigned slot, pin, inverted;
    char mode[8];
    if (sscanf(command, "S %u %7s %u %u", &slot, mode, &pin, &inverted) != 4) return false;
    if (slot != slotCount || slot == MOST_SLOTS) return false;
    addSlot(mode, pin, inverted);
  }
  heartbeatDue = true;
  return true;
}

void handleLine(char *line) {
  char *star = strchr(line, '*');
  if (!star || strlen(star) != 5) return;
  *star = '\0';
  if (strtoul(star + 1, NULL, 16) != checksum(line) || !runCommand(line)) return;
  hearsHost = true;
  hostHeardAt = millis();
}

void receiveFromHost() {
  static char line[LONGEST_LINE];
  static uint8_t length = LONGEST_LINE;  // stays there while no line is open
  for (uint8_t taken = 0; taken < LONGEST_LINE && Serial.available() > 0; taken++) {
    char character = Serial.read();
    if (character == '$') {
      length = 0;
    } else if (length < LONGEST_LINE && (character == '\n' || character == '\r')) {
      line[length] = '\0';
      length = LONGEST_LINE;
      handleLine(line);
    } else if (length < LONGEST_LINE) {
      line[length++] = character;
    }
  }
  if (hearsHost && millis() - hostHeardAt > HOST_SILENCE_MS) {
    hearsHost = false;
    dropOutputs();
  }
}

// ---- To the host

void sendLine(const char *body) {
  char line[LONGEST_LINE];
  int length = snprintf(line, sizeof line, "$%s*%04X\n", body, (unsigned)checksum(body));
  Serial.write((const uint8_t *)line, length);
  sentAt = micros();
  sendingFor = length * BYTE_US;
}

void sendHeartbeat() {
  char body[16];
  snprintf(body, sizeof body, "H %d %d %d", PROTOCOL_VERSION, slotCount, hearsHost);
  sendLine(body);
  heartbeatDue = false;
  heartbeatAt = millis();
  // Sending everything again replaces whatever a damaged line lost.
  for (uint8_t index = 0; index < slotCount; index++) {
    if (slots[index].use == READS_DIGITAL || slots[index].use == REFUSED) slots[index].due = true;
  }
}

void sendReport(uint8_t index) {
  Slot &slot = slots[index];
  char body[32];
  if (slot.use == READS_DIGITAL) {
    snprintf(body, sizeof body, "D %d %d %u %lu", index, slot.high, (unsigned)slot.edges,
             (unsigned long)slot.edgeAt);
  } else if (slot.use == READS_ANALOG) {
    snprintf(body, sizeof body, "A %d %u %u", index, (unsigned)slot.lowest, (unsigned)slot.highest);
    slot.lowest = 0xFFFF;
    slot.highest = 0;
  } else {
    snprintf(body, sizeof body, "E %d", index);
  }
  sendLine(body);
  slot.due = false;
  slot.reportedAt = millis();
}

// Send one line, and only when the last has left: a write to a full buffer would wait. Slots take turns.
void reportToHost() {
  static uint8_t next = 0;
  if (micros() - sentAt < sendingFor) return;
  uint32_t now = millis();
  if (heartbeatDue || now - heartbeatAt >= HEARTBEAT_MS) return sendHeartbeat();
  for (uint8_t tried = 0; tried < slotCount; tried++) {
    next = (next + 1) % slotCount;
    const Slot &slot = slots[next];
    uint32_t gap = slot.use == READS_ANALOG ? ANALOG_GAP_MS : DIGITAL_GAP_MS;
    if (slot.due && now - slot.reportedAt >= gap) return sendReport(next);
  }
}

void setup() {
#ifdef ARDUINO_ARCH_ESP32
  analogReadResolution(10);  // what the other cores give by default
#endif
  Serial.begin(BAUD);
}

void loop() {
  readDigitalPins();
  reportToHost();
  readAnAnalogPin();
  receiveFromHost();
}

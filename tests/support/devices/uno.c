// An Arduino Uno in simavr, in real time: uno FIRMWARE.elf SERIAL_FD
//
// Standard input takes "pin N LEVEL", "adc N MILLIVOLTS", "wait MILLISECONDS" and "reset".
// Standard output tells "N DUTY" whenever the board starts to drive a pin, or drives it differently.

#include <fcntl.h>
#include <simavr/avr_adc.h>
#include <simavr/avr_ioport.h>
#include <simavr/avr_uart.h>
#include <simavr/sim_elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { HZ = 16000000, MS = HZ / 1000, PINS = 14, UNDRIVEN = -1 };
enum { DDRB = 0x24, PORTB = 0x25, DDRD = 0x2A, PORTD = 0x2B, TCCR1A = 0x80, OCR1AL = 0x88, COM1A1 = 0x80 };

static avr_t *avr;
static int serial, uartFull, driven[PINS];
static unsigned wired, levels;  // a bit for each pin

static avr_irq_t *uart(int irq) { return avr_io_getirq(avr, AVR_IOCTL_UART_GETIRQ('0'), irq); }

static void sent(avr_irq_t *irq, uint32_t value, void *unused) {
  char byte = value;
  if (write(serial, &byte, 1) < 0) return;  // nobody is reading
}

static void flow(avr_irq_t *irq, uint32_t value, void *full) { uartFull = full != NULL; }

static void setPin(int pin, int level) {
  char port = pin < 8 ? 'D' : 'B';
  int shift = pin < 8 ? 0 : 8;
  wired |= 1 << pin;
  levels = (levels & ~(1 << pin)) | level << pin;
  // Without this, simavr lets the pull-up win over the wire.
  avr_ioport_external_t wires = {.name = port, .mask = wired >> shift, .value = levels >> shift};
  avr_ioctl(avr, AVR_IOCTL_IOPORT_SET_EXTERNAL(port), &wires);
  avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_IOPORT_GETIRQ(port), pin - shift), level);
}

// Returns how many milliseconds to run before the next order.
static int obey(void) {
  static char line[64];
  static size_t length;
  int got, a, b;
  while ((got = read(0, line + length, 1)) == 1) {
    if (line[length++] != '\n') continue;
    line[length] = 0;
    length = 0;
    if (sscanf(line, "wait %d", &a) == 1) return a;
    if (sscanf(line, "pin %d %d", &a, &b) == 2) setPin(a, b);
    if (sscanf(line, "adc %d %d", &a, &b) == 2) avr_raise_irq(avr_io_getirq(avr, AVR_IOCTL_ADC_GETIRQ, a), b);
    if (!strcmp(line, "reset\n")) avr_reset(avr), uartFull = 0;
  }
  if (got == 0) exit(0);
  return 1;
}

// Called after every instruction, so that not even the shortest blip goes unseen.
static void watchPins(void) {
  static uint64_t before;
  const uint8_t *r = avr->data;
  uint64_t outputs = r[DDRB] << 8 | r[DDRD], highs = r[PORTB] << 8 | r[PORTD];
  uint64_t pwm9 = r[TCCR1A] & COM1A1 ? r[OCR1AL] : 0, now = pwm9 << 32 | outputs << 16 | highs;
  if (now == before) return;
  before = now;
  for (int pin = 2; pin < PINS; pin++) {
    int duty = !(outputs >> pin & 1) ? UNDRIVEN : pin == 9 && pwm9 ? (int)pwm9 : (int)(highs >> pin & 1) * 255;
    if (duty != driven[pin] && duty != UNDRIVEN) dprintf(3, "%d %d\n", pin, duty);
    driven[pin] = duty;
  }
}

static void keepTime(void) {
  static double due;
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  double now = clock.tv_sec + clock.tv_nsec / 1e9;
  due = (due < now - 0.1 ? now : due) + 0.001;  // after a stall, go on and do not race
  if (due > now) usleep((due - now) * 1e6);
}

int main(int argc, char **argv) {
  // simavr chats on standard output, so ours moves to descriptor 3.
  serial = fcntl(atoi(argv[2]), F_DUPFD, 4);
  dup2(1, 3);
  dup2(2, 1);
  fcntl(0, F_SETFL, O_NONBLOCK);
  for (int pin = 0; pin < PINS; pin++) driven[pin] = UNDRIVEN;

  static elf_firmware_t firmware;
  if (elf_read_firmware(argv[1], &firmware)) return 1;
  avr = avr_make_mcu_by_name("atmega328p");
  avr_init(avr);
  avr_load_firmware(avr, &firmware);
  avr->frequency = HZ;
  avr->vcc = avr->avcc = avr->aref = 5000;
  uint32_t noConsoleAndNoNaps = 0;
  avr_ioctl(avr, AVR_IOCTL_UART_SET_FLAGS('0'), &noConsoleAndNoNaps);
  avr_irq_register_notify(uart(UART_IRQ_OUTPUT), sent, NULL);
  avr_irq_register_notify(uart(UART_IRQ_OUT_XON), flow, NULL);
  avr_irq_register_notify(uart(UART_IRQ_OUT_XOFF), flow, &uartFull);

  for (int waiting = 0;; waiting--) {
    if (waiting <= 0) waiting = obey();
    unsigned char byte;
    while (!uartFull && read(serial, &byte, 1) == 1) avr_raise_irq(uart(UART_IRQ_INPUT), byte);
    for (avr_cycle_count_t end = avr->cycle + MS; avr->cycle < end; watchPins()) {
      if (avr_run(avr) == cpu_Crashed) return 1;
    }
    keepTime();
  }
}

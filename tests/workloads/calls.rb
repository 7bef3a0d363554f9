# SPDX-License-Identifier: GPL-2.0-only
# calls.rb SECONDS SCENE...: plays each scene for that much CPU time.
SECONDS = ARGV.shift.to_f

def cpu_time = Process.clock_gettime(Process::CLOCK_THREAD_CPUTIME_ID)

def spin(rounds)
  i = 0
  i += 1 while i < rounds
end

# Rounds of one length would keep in step with the sampling clock on some machines.
def uneven = rand(5_000..15_000)

def busy(seconds = SECONDS)
  stop = cpu_time + seconds
  spin(20_000) while cpu_time < stop
end

module Shop
  module Taxed
    def tax = busy
  end

  class Cart
    include Taxed

    def heavy(rounds) = spin(3 * rounds)
    def légère(rounds) = spin(rounds)
    def -@ = busy
    def self.open = busy
    define_method(:defined) { busy }

    def nested
      'a' =~ /a/ # which puts the special variables in the place of the method
      [1].map { [2].each_index { busy } } # NESTED
    end

    def rescuing
      raise 'up'
    rescue RuntimeError
      busy
    end
  end
end

module Scenes
  class << self
    def shares
      cart = Shop::Cart.new
      stop = cpu_time + SECONDS
      while cpu_time < stop
        rounds = uneven
        cart.heavy(rounds)
        cart.légère(rounds)
      end
    end

    # Its lines are far enough in to need the second block of their index.
    class_eval <<~RUBY, __FILE__, __LINE__ + 1
      def lines
        #{'stop = cpu_time + SECONDS; ' * 100}
        while cpu_time < stop
          most = 3 * (rest = uneven)
          i = 0; i += 1 while i < most # MOST
          i = 0; i += 1 while i < rest # REST
        end
      end
    RUBY

    def methods_of_all_kinds
      cart = Shop::Cart.new
      cart.tax
      -cart
      Shop::Cart.open
      cart.defined
      cart.nested
      cart.rescuing
      Class.new { def nameless = busy }.new.nameless
    end

    def in_thread = busy
    def threads = 2.times { Array.new(2) { Thread.new { in_thread } }.each(&:join) }

    def in_fiber = spin(20_000)
    def outside_fiber = spin(20_000)

    def fibers
      fiber = Fiber.new { Fiber.yield(in_fiber) while true }
      stop = cpu_time + 2 * SECONDS
      while cpu_time < stop
        fiber.resume
        outside_fiber
      end
    end

    # zlib works without the global lock.
    def deflating(text)
      stop = cpu_time + SECONDS
      Zlib.deflate(text) while cpu_time < stop
    end

    def unlocked
      require 'zlib'
      text = Random.bytes(100_000)
      Array.new(2) { Thread.new { deflating(text) } }.each(&:join)
    end

    def in_child = busy
    def forked = Thread.new { Process.wait(fork { in_child }) }.join

    def in_ractor = busy

    def ractors
      Warning[:experimental] = false
      Array.new(2) { Ractor.new { Scenes.in_ractor } }.each { _1.respond_to?(:value) ? _1.value : _1.take }
    end

    def descend(depth) = depth.zero? ? busy : descend(depth - 1)
    def deep = descend(1000)

    def first_caller(code) = code.call
    def second_caller(code) = code.call

    # Code of two names takes turns in the same memory. Each name has a caller of its own.
    def reused
      stop = cpu_time + SECONDS
      while cpu_time < stop
        %w[first second].each do |name|
          owner = Class.new
          owner.class_eval("def #{name}_method = spin(200_000)", "#{name}.rb".ljust(9, '_'))
          send("#{name}_caller", owner.new.method("#{name}_method"))
          send("#{name}_caller", eval('-> { spin(200_000) }', nil, "#{name}.rb".ljust(9, '_')))
          owner = nil
          GC.start(full_mark: false)
        end
      end
    end

    # The methods move to where others have been.
    def compacted
      4.times do |round|
        names = Array.new(200) { "moved_#{round}_#{_1}" }
        names.each { |name| eval("def self.#{name} = spin(20_000); def self.calls_#{name} = #{name}") }
        2.times do
          stop = cpu_time + SECONDS / 8
          send("calls_#{names.sample}") while cpu_time < stop
          names.pop(80).each { singleton_class.remove_method(_1, "calls_#{_1}") }
          GC.compact
        end
      end
    end
  end
end

# See shell/lib/in-step.sh. It may not have expected an interpreter.
if (fifos = ENV['TEST_RECORDER'])
  2.times do
    File.write("#{fifos}.control", "ping\n")
    File.open("#{fifos}.ack") { _1.sysread(5) }
  end
end
ARGV.each { |scene| Scenes.send(scene) }
puts 'done'
